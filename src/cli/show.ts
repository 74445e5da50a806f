import { existsSync, readFileSync } from "node:fs";
import type { StoredRun } from "../engine/stored-run.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Verdict } from "../sdk/nouns.ts";
import { inert, oneLine } from "../sdk/words.ts";
import { describeOutcome, type StepRecord, stepsOf, unitOf } from "../ui/view/steps.ts";
import { findRunAmong } from "./find-run.ts";
import { painter, print, printJson } from "./terminal.ts";

export async function show(words: string[], { json }: { json?: boolean }): Promise<number> {
  const [run, rest] = await findRunAmong(words);
  const asked = rest.join(" ");
  const lap = asked === "start" ? 0 : Number(asked.match(/^(?:lap[ /-]?)?(\d+)$/)?.[1]);
  const steps = stepsOf(
    run.journal.read(),
    (key, inLap) => !asked || inLap === lap || key === asked || unitOf(key) === asked || key.endsWith(`/${asked}`),
  );
  if (asked && steps.length === 0)
    throw new UsageError(`${run.name} has no step or lap "${asked}". List its steps with: pawl show ${run.name}`);
  if (json) for (const entry of steps.flatMap(({ entries }) => entries)) printJson(entry);
  else if (asked) for (const step of steps) print(inFull(run, step));
  else {
    const width = Math.max(0, ...steps.map(({ key }) => key.length));
    const looped = steps.some((step) => step.lap > 0);
    print(
      steps.map((step) =>
        inert(
          `${looped ? (step.lap > 0 ? `lap ${step.lap}` : step.lap ? "" : "start").padEnd(10) : ""}${step.key.padEnd(width)}  ${oneLine(describeOutcome(step), 80)}`,
        ),
      ),
    );
    print(`See one: pawl show STEP${looped ? "   or a whole lap: pawl show 1" : ""}`);
  }
  return 0;
}

function inFull(run: StoredRun, { key, entries, result }: StepRecord): string[] {
  const paint = painter(process.stdout);
  const block = (title: string, text: string): string[] => [
    paint("bold", inert(`--- ${key}: ${oneLine(title, 200)}`)),
    inert(text).trimEnd(),
    "",
  ];
  const shown = new Set<string>();
  const file = (title: string, name?: string): string[] => {
    if (!name || shown.has(name) || !existsSync(run.file(name))) return [];
    shown.add(name);
    return block(title, readFileSync(run.file(name), "utf8"));
  };
  const parts = entries.flatMap((entry) => {
    if (entry.type === "session")
      return [...file(`the brief, as sent to ${entry.agent}`, entry.brief), ...file("transcript", entry.transcript)];
    if (entry.type === "began") return file(`output of ${entry.command}`, entry.output);
    if (entry.type === "fault") return block("fault", entry.fault.message);
    return entry.type === "request" ? block(entry.kind, entry.text) : [];
  });
  if (!result) return parts;
  const { context: _, ...input } = (result.input ?? {}) as Record<string, unknown>;
  const { evidence: __, ...output } = (result.output ?? {}) as Record<string, unknown>;
  const remembered =
    result.name === "check"
      ? file("output, from when this tree was first judged", (result.output as Verdict | undefined)?.output)
      : [];
  return [
    ...parts,
    ...remembered,
    ...block("input", JSON.stringify(input, null, 2)),
    ...block("result", result.error ?? JSON.stringify(output, null, 2)),
  ];
}
