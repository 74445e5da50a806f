/** What each key does. Every one is a message to the run's inbox, or only reads. */
import wrap from "wrap-ansi";
import type { StoredRun } from "../../engine/stored-run.ts";
import type { EventOf } from "../../journal/events.ts";
import { resumeInBackground } from "../../runs/background.ts";
import { refuseAgents, reply } from "../../runs/replies.ts";
import { ask, send } from "../../runs/steer.ts";
import type { Reply } from "../../sdk/protocol.ts";
import { diffOf, toneOf } from "../view/diff.ts";
import { EventFormatter } from "../view/event-formatter.ts";
import { postMessage } from "../view/messages.ts";
import type { RunState } from "../view/state.ts";
import { verdictsOn } from "../view/step-details.ts";
import type { Paint } from "../view/tones.ts";
import { confirm, type Mode, pager, prompt } from "./modes.ts";
import { wrapped } from "./panels.ts";

export interface ActionContext {
  run: StoredRun;
  state: RunState;
  live: boolean;
  /** The one on the screen. A reply is bound to it, whatever opens or closes meanwhile. */
  request?: EventOf<"request">;
  env: NodeJS.ProcessEnv;
  paint: Paint;
}

/** It leads to a mode, or to a remark for the footer. */
export interface Action {
  key: string;
  label: string;
  act(): Mode | Promise<Mode | string>;
}

const LONGEST_DIFF = 20_000;

export function actionsAt(context: ActionContext): Action[] {
  const { run, state, live, request, env, paint } = context;
  const over = state.stop?.stop === "satisfied";
  const respond = async (id: string, outcome: Reply["outcome"], text = ""): Promise<string> => {
    refuseAgents(env);
    reply(run, id, { outcome, text });
    await send(run);
    return `${id} is ${outcome}.${run.live ? "" : " Press c to go on."}`;
  };
  const actions: (Action | false | undefined)[] = [
    request?.kind === "approval" && {
      key: "a",
      label: "approve",
      act: async () =>
        pager(await diffText(context), paint, {
          label: `approve ${request.id}`,
          yes: () => respond(request.id, "approved"),
        }),
    },
    request?.kind === "question" && {
      key: "a",
      label: "answer",
      act: () => prompt(`Answer ${request.id}:`, paint, (text) => respond(request.id, "answered", text)),
    },
    request && {
      key: "r",
      label: "reject",
      act: () => prompt(`Why reject ${request.id}?`, paint, (text) => respond(request.id, "rejected", text)),
    },
    { key: "d", label: "diff", act: async () => pager(await diffText(context), paint) },
    !over && { key: "s", label: "say", act: () => prompt("Say:", paint, (text) => postMessage(run, env, { text })) },
    live && {
      key: "p",
      label: "pause",
      act: () => ask(run, "pause").then(() => "It will stop before its next session."),
    },
    live && {
      key: "x",
      label: "stop",
      act: () => confirm("Stop the run now?", paint, () => ask(run, "stop").then(() => "Stopping.")),
    },
    !live &&
      !over && {
        key: "c",
        label: "resume",
        act: () => resumeInBackground(run, env, (settings) => settings).then(() => "Resumed in the background."),
      },
  ];
  return actions.filter((action) => typeof action === "object");
}

/** The whole of the request on the screen and the verdicts and diff of its exact commit, or else all that the run has kept. */
async function diffText({ run, state, request, env, paint }: ActionContext): Promise<(width: number) => string[]> {
  const diff = await diffOf(run, env, { commit: request?.commit });
  const rest = `pawl diff ${run.name}${request?.commit ? ` --commit ${request.commit.slice(0, 12)}` : ""}`;
  const more = diff.length > LONGEST_DIFF ? [paint("warn", `This is only the beginning. See all of it: ${rest}`)] : [];
  const verdicts = request?.commit ? verdictsOn(run, request.commit) : [];
  const ruling =
    verdicts.length > 0
      ? new EventFormatter(state, paint).verdicts("verdicts", verdicts)
      : ["No check has ruled on it."];
  const evidence = request?.commit ? [paint("bold", `commit ${request.commit}`), ...ruling, ""] : [];
  const painted = (line: string, width: number): string[] => {
    const tone = toneOf(line);
    const text = line.replaceAll("\t", "    ");
    const parts =
      text.length * 2 <= width ? [text] : wrap(text, width, { hard: true, trim: false, wordWrap: false }).split("\n");
    return tone ? parts.map((part) => paint(tone, part)) : parts;
  };
  return (width) => [
    ...(request ? [...wrapped(request.text, width).map((line) => paint("warn", line)), ""] : []),
    ...evidence,
    ...(diff.length > 0
      ? diff.slice(0, LONGEST_DIFF).flatMap((line) => painted(line, width))
      : ["Nothing has changed."]),
    ...more,
  ];
}
