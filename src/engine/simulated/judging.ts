/** What the rules of judging are given in a simulated run: scripted results, and protection by convention alone. */
import type { TestEntry } from "../../ecosystems/reports/tests.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { MemoryJournal } from "../../journal/memory-journal.ts";
import type { CheckRequest, JudgeContext, Results } from "../../judge/context.ts";
import { Protection } from "../../judge/protection/protection.ts";
import { reaches } from "../../judge/running/score.ts";
import { median } from "../../judge/scores/statistics.ts";
import type { Declaration } from "../../sdk/protocol.ts";
import { type Clock, lengthOf } from "./clock.ts";
import type { Script, ScriptPlayer } from "./script.ts";
import type { MemorySnapshots } from "./snapshots.ts";

export function judgeOverridesOf(
  player: ScriptPlayer,
  declared: Declaration,
  snapshots: MemorySnapshots,
  journal: MemoryJournal,
  clock: Clock,
): Partial<JudgeContext> {
  const protections = new Map<string, Promise<Protection>>();
  return {
    isScripted: true,
    declaredCommands: { has: () => true },
    standIns: () =>
      Object.keys(player.script.checks ?? {})
        .filter((name) => !name.includes("/"))
        .map((name) => declared.checks.find((one) => one.name === name) ?? { name }),
    results: resultsOf(player, snapshots, clock),
    protection(from) {
      const start = from ?? snapshots.start.commit;
      const baseline = from ?? journal.ledger.frozenAt ?? start;
      const protection = protections.get(start + baseline) ?? protectionOf(declared, snapshots, start, baseline);
      protections.set(start + baseline, protection);
      return protection;
    },
  };
}

/** Tests and settings are guarded by their conventions. No file is fixed, since no command is really run. */
function protectionOf(
  { settings, checks }: Declaration,
  snapshots: MemorySnapshots,
  start: string,
  baseline: string,
): Promise<Protection> {
  const beforeChecks = checks.flatMap(({ run }) => run?.match(/^(npm|pnpm|yarn|bun|make)\b.*/s) ?? []);
  return Protection.of(snapshots, {
    ...{ start, baseline, dir: ".", own: [], agentFiles: [], submodules: [] },
    protect: (settings.protect ?? []).filter((pattern) => pattern.startsWith("!")),
    commands: { checks: [], unitChecks: [], beforeChecks, trusted: [], acts: [] },
    registries: async () => ({ hosts: [], ports: [] }),
  });
}

/** A result costs nothing, so any can be recalled. Its list of tests is held in the result itself. */
function resultsOf(player: ScriptPlayer, snapshots: MemorySnapshots, clock: Clock): Results {
  // A scripted score may be noisy, and a real run judges a tree by its first one. A resume brings another script.
  const remembered = new WeakMap<Script, Map<string, CheckResult>>();
  const recall = (subject: CheckRequest): CheckResult => {
    const [known, key] = [remembered.get(player.script) ?? new Map(), `${subject.check.name} ${subject.snapshot.tree}`];
    const result = known.get(key) ?? resultOf(subject);
    if (subject.check.score) remembered.set(player.script, known.set(key, result));
    return result;
  };
  const resultOf = (subject: CheckRequest): CheckResult => {
    const { name: check, repeat = 1 } = subject.check;
    const findings = Array.from({ length: repeat }, () => player.finding(check, snapshots.contents(subject.snapshot)));
    const { status: said, tests = {}, evidence = "" } = findings[0] ?? {};
    const scores = findings.flatMap((finding) => finding.score ?? []);
    const score = scores.length === repeat ? median(scores) : undefined;
    const names = Object.keys(tests);
    const failing = names.filter((name) => !tests[name]);
    const status =
      said ?? (failing.length > 0 || (score !== undefined && !reaches(subject.check, score)) ? "fail" : "pass");
    const entries = names.map(
      (name): TestEntry => ({ format: "script", suite: "", name, status: tests[name] ? "passed" : "failed" }),
    );
    return {
      ...{ status, score, evidence, reason: `the script says ${status}`, exitCode: status === "pass" ? 0 : 1 },
      ...(names.length > 0 && {
        tests: { passed: names.length - failing.length, failed: failing.length, skipped: 0 },
        failing,
        inventory: JSON.stringify(entries),
      }),
    };
  };
  return {
    recall,
    of: async (subject) => recall(subject),
    sampling: (check, _snapshots, _alone, task) =>
      task(async (snapshot) => {
        const finding = player.finding(check.name, snapshots.contents(snapshot));
        await clock.wait(lengthOf(finding), new AbortController().signal);
        return { score: finding.score, reason: "the script gave no score", milliseconds: lengthOf(finding) };
      }),
    inventory: (result) => JSON.parse(result?.inventory ?? "[]"),
    hiddenPaths: async () => [],
    hiddenFile: async () => undefined,
  };
}
