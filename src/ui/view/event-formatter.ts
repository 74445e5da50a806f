import { describeHooks } from "../../delivery/hooks.ts";
import type { Entry, EventOf, Started, Terms } from "../../journal/events.ts";
import { limitsOf } from "../../journal/ledger.ts";
import { describeResult } from "../../sdk/brief.ts";
import { limitOf } from "../../sdk/budget.ts";
import { formatDuration } from "../../sdk/duration.ts";
import type { Session, Verdict } from "../../sdk/nouns.ts";
import type { Input, Restored, VerdictSummary } from "../../sdk/protocol.ts";
import { count, dollars, inert, listed, oneLine } from "../../sdk/words.ts";
import { describeLimits } from "./budgets.ts";
import { endingOf } from "./ending.ts";
import { evidenceRows } from "./evidence.ts";
import { describePlace, type Lap } from "./laps.ts";
import { describeNoise } from "./noise.ts";
import type { Activity, RunState } from "./state.ts";
import { unitsOf } from "./status.ts";
import { type Paint, TONES, type Tone, toneOfWord } from "./tones.ts";
import { describeUnit, MOST_UNITS_SHOWN, planLines } from "./units.ts";

export const BILLING = {
  key: "billed to an API key",
  cloud: "billed to your cloud account",
  local: "on a local model, at no cost",
  subscription: "on a subscription (dollars are an estimate)",
  "self-reported": "reporting its own usage",
};

const OWED = "the earlier run's goal also needs tests that fail without the work";

/** Turns a run's events into lines of text. `pawl run`, `pawl log` and `pawl status` all print these. */
export class EventFormatter {
  readonly #state: RunState;
  readonly #paint: Paint;

  constructor(state: RunState, paint: Paint = (_, text) => text) {
    this.#state = state;
    this.#paint = paint;
  }

  /** Called after the state has taken the entry. */
  tell(entry: Entry): string[] {
    switch (entry.type) {
      case "terms":
        return [this.#name(), ...this.terms(entry)];
      case "start":
        return [
          ...this.verdicts("start", entry.verdicts),
          ...(entry.doneWhen ? [this.row("proof", entry.doneWhen)] : []),
          ...(this.#state.started.inherited?.owed ? [this.row("proof", OWED)] : []),
        ];
      case "noise": {
        const budget = limitOf(limitsOf(this.#state.ledger.settings), "measuring");
        return entry.again ? [] : [this.row("score", describeNoise(entry.check, entry.noise, budget))];
      }
      case "tests":
        return this.verdicts(
          "tester",
          entry.verdicts,
          `${this.#paint("good", "frozen".padEnd(12))} ${oneLine(inert(listed(entry.changed)), 200)}`,
        );
      case "rewound":
        return [
          this.row(
            "undone",
            `the run is back at ${entry.snapshot.commit.slice(0, 12)}, before what was rejected`,
            "warn",
          ),
        ];
      case "lap":
        return this.#state.laps.all.slice(-1).flatMap((lap) => this.lap(lap));
      case "result":
        return this.#state.looping ? [] : this.#result(entry);
      case "node":
        return [this.row("node", `${entry.node}: ${entry.outcome}${entry.next ? `, on to ${entry.next}` : ""}`)];
      case "plan":
        return planLines(entry.units).map((line, index) => this.row(index === 0 ? "plan" : "", line));
      case "unit":
        return entry.state === "running" && !entry.why ? [] : this.#unit(entry);
      case "learned":
        return [this.row("learned", `${entry.text}   See the list: pawl constraints`)];
      case "note":
        return [this.row("note", entry.text)];
      case "said": {
        const readers = `${entry.keep ? "every later session" : "the next session"}${entry.unit ? ` of ${entry.unit}` : ""}`;
        return [this.row("said", `${entry.id}, for ${readers}: ${oneLine(entry.text, 200)}`)];
      }
      case "heard":
        return [this.row("heard", `${entry.id}, by ${entry.key}`)];
      case "limits":
        return [this.row("limits", `now ${describeLimits(this.#state)}`)];
      case "unsaid":
        return [this.row("said", "every kept and unread message is withdrawn")];
      case "curated": {
        const sizes = [entry.before, entry.after].map((bytes) => `${Math.ceil(bytes / 1000)} KB`).join(" to ");
        return [this.row("curator", `took the notes from ${sizes}${entry.underCap ? "" : ", still over their cap"}`)];
      }
      case "reflection":
        return this.reflection(entry);
      case "included":
        return [this.row("changed", `${listed(entry.changed)}, so set-up and the checks run again`)];
      case "warning":
        return [this.row("warning", entry.text, "warn")];
      case "kept_out":
        return [this.row("left out", entry.text, "warn")];
      case "refused":
        return [this.row("refused", `${entry.host}. To allow it: ${entry.allow}`, "warn")];
      case "session_ended":
        return entry.cut ? [this.row("cut short", entry.cut, "warn")] : [];
      case "fault": {
        if (entry.until === 0) return [];
        const again = `again in ${formatDuration(Math.max(0, entry.until - entry.time))}`;
        return [
          this.row("fault", `${oneLine(entry.agent, 40)}: ${oneLine(entry.fault.message, 200)}; ${again}`, "warn"),
        ];
      }
      case "request":
        return this.request(entry);
      case "reply":
        return [this.row(entry.outcome, `${entry.id}${entry.text ? `: ${oneLine(entry.text, 200)}` : ""}`)];
      case "stopped":
        return this.ending();
      default:
        return [];
    }
  }

  row(label: string, text: string, tone: Tone = "dim"): string {
    return `${this.#paint(tone, inert(label).padEnd(9))} ${inert(text).replaceAll("\n", `\n${" ".repeat(10)}`)}`;
  }

  verdicts(label: string, verdicts: VerdictSummary[], tail = ""): string[] {
    const width = Math.max(...verdicts.map(({ check }) => check.length));
    return verdicts.flatMap((verdict, index) => {
      const { check, status, basis, reason, flaky } = verdict;
      const figures = tail ? describeResult(verdict).replace(" tests", "").padEnd(7) : describeResult(verdict);
      const notes = [
        basis !== "command" && `(${basis})`,
        (status === "error" || status === "skipped") && !tail.includes(oneLine(reason, 300)) && oneLine(reason, 160),
      ];
      const parts = [
        inert(check).padEnd(width),
        this.#tinted(status),
        figures,
        index === 0 && tail,
        ...notes.map((note) => note && inert(note)),
      ];
      const line = `${this.row(index === 0 ? label : "", "")}${parts.filter(Boolean).join("  ")}`.trimEnd();
      return flaky?.length ? [line, this.row("", `flaky: ${listed(flaky)}`)] : [line];
    });
  }

  request({ id, kind, text, commit }: Pick<EventOf<"request">, "id" | "kind" | "text" | "commit">): string[] {
    const how = kind === "question" ? `pawl answer ${id} "..."` : `pawl approve ${id}   or   pawl reject ${id} "why"`;
    const look = commit ? `   See it: pawl diff --commit ${commit.slice(0, 12)}` : "";
    return [this.row(kind, text, "warn"), this.row("", `Reply with: ${how}${look}`)];
  }

  reflection({ after, of, text }: EventOf<"reflection">): string[] {
    const told = text
      ? `a model's, unchecked, after ${of} ${after}:\n${text}`
      : `the model gave none after ${of} ${after}`;
    return [this.row("account", told)];
  }

  activity({ label, detail, since, until }: Activity, now: number): string {
    const clock = until
      ? `${formatDuration(Math.max(0, Math.ceil((until - now) / 1000) * 1000))} left`
      : formatDuration(Math.floor((now - since) / 1000) * 1000);
    return inert(`${label.padEnd(9)} ${clock}  ${oneLine(detail, 200)}`);
  }

  /** `3 laps, $1.08, 5m41s`. */
  total(live = false): string {
    const { ledger, estimated, looping } = this.#state;
    const spent = this.#state.spent(live);
    const work = looping ? count(ledger.laps, "lap") : count(spent.sessions, "session");
    return `${work}, ${dollars(spent.dollars)}${estimated ? " (estimated)" : ""}, ${formatDuration(spent.time)}`;
  }

  ending({ allUnits = false } = {}): string[] {
    const { stop } = this.#state;
    const word = stop ? this.#paint("bold", this.#tinted(stop.stop)) : "";
    return endingOf(this.#state, this, { word, allUnits });
  }

  evidence(): string[] {
    const { evidence } = this.#state.ledger;
    const tone = (label: string): Tone => (label === "changed" || label === "behaviour" ? "warn" : "dim");
    return evidence ? evidenceRows(evidence).map(([label, text]) => this.row(label, text, tone(label))) : [];
  }

  /** What is installed, protected and left behind. */
  guards({ setup, installed = [], protects, writesOwnChecks, ignored, secrets = [], hooks = [] }: Terms): string[] {
    const [isOne, them] = ignored.length === 1 ? ["is", "it"] : ["are", "them"];
    return [
      ...(setup ? [this.row("setup", `${setup.command}${setup.from ? ` (from ${setup.from})` : ""}`)] : []),
      ...(installed.length > 0 ? [this.row("uses", `${listed(installed)}, read-only`)] : []),
      ...(protects.length > 0 ? [this.row("protects", protects.join(", "))] : []),
      ...(writesOwnChecks
        ? [this.row("warning", "no tests to protect: the agent is writing its own checks", "warn")]
        : []),
      ...(secrets.length > 0 ? [this.row("secrets", `${listed(secrets)}: copied, and never committed`)] : []),
      ...(hooks.length > 0 ? [this.row("hooks", describeHooks(hooks))] : []),
      ...(ignored.length > 0
        ? [
            this.row(
              "ignored",
              `${listed(ignored)} ${isOne} not copied; if a check needs ${them}, list ${them} in .worktreeinclude`,
            ),
          ]
        : []),
    ];
  }

  #name(): string {
    const { started } = this.#state;
    return this.row(
      "run",
      `${started.run}${started.branch ? `, on branch ${started.branch}` : ""}${ancestry(started)}`,
    );
  }

  terms(terms: Terms): string[] {
    const { agents, sandbox } = terms;
    const where = sandbox === "none" ? "with NO SANDBOX" : `in ${sandbox}`;
    const agentRows = agents.map((agent) =>
      "problem" in agent ? agent.problem : `${oneLine(agent.label, 60)}, ${BILLING[agent.billing]}, ${where}`,
    );
    return [
      ...agentRows.map((text) => this.row("agent", text)),
      ...this.guards(terms),
      this.row("limits", describeLimits(this.#state)),
    ];
  }

  lap({ lap, unit, outcome, why, tampered, provisional, verdicts, dollars: cost, duration, ...place }: Lap): string[] {
    const putBack = tampered.length > 0 && `put back ${listed(tampered)}`;
    const remarks = [describePlace(place), putBack, why, provisional && "changes what a test demands, and says why"]
      .filter(Boolean)
      .join("; ");
    // A unit's attempt that falls short is built on, but is not on the branch.
    const shown = unit !== undefined && outcome === "kept" && why ? "not_done" : outcome;
    const word = shown.replace("_", " ");
    const tail = `${this.#paint(TONES[shown] ?? "dim", word.padEnd(12))} ${dollars(cost)}  ${formatDuration(duration).padEnd(6)} ${oneLine(inert(remarks), 300)}`;
    if (verdicts.length === 0) return [`${this.row(`lap ${lap}`, unit ?? "")}  ${tail}`.trimEnd()];
    const inUnit = (verdict: VerdictSummary): VerdictSummary =>
      unit === undefined || verdict.check.includes("/") ? verdict : { ...verdict, check: `${unit}: ${verdict.check}` };
    return this.verdicts(`lap ${lap}`, verdicts.map(inUnit), tail);
  }

  #unit(entry: EventOf<"unit">): string[] {
    const text = describeUnit(entry);
    return entry.state === "pending" && !entry.why
      ? []
      : [
          this.row(
            entry.state === "done" ? "landed" : entry.state === "pending" ? "sent back" : entry.state,
            `${entry.unit}: ${text}`,
            toneOfWord(entry.state),
          ),
        ];
  }

  /** Every unit that is not simply done, and how many are. */
  units(live: boolean, all = false): string[] {
    const units = unitsOf(this.#state, live);
    const shown = units.filter(
      ([, { state, proof }]) =>
        all || state !== "done" || proof === "no regressions only" || proof === "the agent's word",
    );
    const landed = units.filter(([, { state }]) => state === "done").length;
    const lines = shown
      .slice(0, all ? undefined : MOST_UNITS_SHOWN)
      .map(([id, mark]) => `${id}: ${[mark.state, describeUnit(mark)].filter(Boolean).join(", ")}`);
    const more = shown.length > lines.length ? [`and ${shown.length - lines.length} more; see pawl status`] : [];
    return units.length > 0
      ? [this.row("units", [`${landed} of ${units.length} landed`, ...lines, ...more].join("\n"))]
      : [];
  }

  #result({ name, input, output, key }: EventOf<"result">): string[] {
    if (output === undefined) return [];
    if (name === "check") return this.verdicts("check", [output as Verdict]);
    if (name === "exec" || name === "act")
      return [
        this.row(
          name,
          `${oneLine((input as Input<"exec">).command, 100)}: exit ${(output as { exitCode?: number }).exitCode ?? "unknown"}`,
        ),
      ];
    if (name === "putBack" && (output as Restored).tampered.length > 0)
      return [this.row("put back", listed((output as Restored).tampered), "warn")];
    if (name !== "session" || !("snapshot" in (output as object))) return [];
    const { changed, changedCount, tampered } = output as Session;
    const did = [
      changed.length > 0 ? `changed ${listed(changed, 3, changedCount)}` : "changed nothing",
      tampered.length > 0 && `put back ${listed(tampered)}`,
    ];
    return [this.row("session", `${key.replace("session/", "")}: ${did.filter(Boolean).join("; ")}`)];
  }

  #tinted(word: string): string {
    return this.#paint(toneOfWord(word), word);
  }
}

function ancestry({ from, fromLap, rebuilds }: Started): string {
  if (rebuilds) return `, rebuilding ${rebuilds.run}`;
  return from ? `, from ${from}${fromLap === undefined ? "" : ` after lap ${fromLap}`}` : "";
}
