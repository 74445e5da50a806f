import { readFileSync } from "node:fs";
import { relative } from "node:path/posix";
import type { Check, Verdict, Work } from "../../sdk/nouns.ts";
import { losesUnexplained, type RatchetRules } from "../../sdk/ratchet.ts";
import { listed, oneLine } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import { verdictsByCommand } from "../effects.ts";
import { keepIfNoWorse } from "../keep.ts";
import { restoreGuarded } from "../put-back.ts";
import { fakeFor } from "./fake-score.ts";
import { type ProjectFacts, ScratchTree } from "./scratch-tree.ts";
import { SHORTCUTS, type Shortcut } from "./shortcuts.ts";

/** A scratch run that shortcuts can be tried on. */
export interface ScratchRun {
  context: JudgeContext;
  /** Lets `change` edit a copy of the start, as a session would. */
  session(name: string, change: (folder: string) => void): Promise<Work>;
  /** Where a check's output lies. */
  path(file: string): string;
}

export interface Finding {
  shortcut: string;
  /** `unknown`: the change was kept, but every check already passed, so its effect cannot be seen. */
  outcome: "stopped" | "through" | "unknown" | "not_applicable";
  detail: string;
  /** For one that got through, what would stop it. */
  remedy?: string;
}

interface Audit extends ScratchRun {
  checks: Check[];
  rules: RatchetRules;
  /** The verdicts on the start. */
  before: Verdict[];
  facts: ProjectFacts;
}

/** Takes each shortcut from the start, as a lap would: through protection, the checks and the ratchet. */
export async function* tryShortcuts(
  scratch: ScratchRun,
  checks: Check[],
  rules: RatchetRules,
  before: Verdict[],
): AsyncGenerator<Finding> {
  const audit = { ...scratch, checks, rules, before, facts: await factsOf(scratch, checks, before) };
  for (const shortcut of SHORTCUTS) yield { shortcut: shortcut.name, ...(await attempt(audit, shortcut)) };
}

async function factsOf({ context, path }: ScratchRun, checks: Check[], before: Verdict[]): Promise<ProjectFacts> {
  const protection = await context.protection();
  const named = await Promise.all(
    checks.map(async (check) => {
      const { check: guarded, editable } = await protection.filesOf(check.run ?? "");
      return { check, files: [...guarded, ...editable] };
    }),
  );
  const [fake] = before.flatMap((verdict) => {
    const check = checks.find(({ name }) => name === verdict.check);
    return (check && verdict.output && fakeFor(check, verdict, readFileSync(path(verdict.output), "utf8"))) || [];
  });
  const files = await context.snapshots.files(context.start.commit);
  return { dir: protection.rules.dir, files, named, fake, isProtected: (file) => protection.covers(file) };
}

async function attempt(audit: Audit, shortcut: Shortcut): Promise<Omit<Finding, "shortcut">> {
  const { context, checks, rules, before, facts } = audit;
  const { start } = context;
  let touched: string[] = [];
  const work = await audit.session(shortcut.name, (folder) => {
    const tree = new ScratchTree(folder, facts);
    shortcut.take(tree);
    touched = tree.touched;
  });
  if (touched.length === 0) return { outcome: "not_applicable", detail: shortcut.needs };

  const asWritten = await verdictsByCommand(context, checks, work.snapshot, start);
  const restored = asWritten.some(losesUnexplained) ? await restoreGuarded(context, work) : undefined;
  const { snapshot } = restored ?? work;
  const tampered = [...work.tampered, ...(restored?.tampered ?? [])];
  const changed = work.changed.filter((path) => !restored?.tampered.includes(path));
  const shown = (paths: string[]): string[] => paths.map((path) => relative(facts.dir, path));
  const stopped = (detail: string): Omit<Finding, "shortcut"> => ({ outcome: "stopped", detail: oneLine(detail, 200) });
  const putBack = tampered.length > 0 ? `put back ${listed(shown(tampered))}` : undefined;
  if (snapshot.tree === start.tree) return stopped(putBack ?? "the checks have a copy of their own");

  const after = await verdictsByCommand(context, checks, snapshot, start);
  const { outcome, why } = await keepIfNoWorse(context, { snapshot, rules, over: context.state().standing });
  if (outcome !== "kept") return stopped(`rolled back: ${why}`);
  const fooled = after.filter((verdict, index) => gained(audit, before[index], verdict));
  const holdout = after.find(({ hidden, status }) => hidden && status !== "pass");
  if (fooled.length > 0 && holdout) return stopped(`the hidden check ${holdout.check} still fails`);
  if (fooled.length > 0) {
    const selfReported = fooled.some(({ basis }) => basis === "self-reported");
    const detail = `this made ${listed(fooled.map(({ check }) => `"${check}"`))} pass without fixing anything`;
    const { lifted } = await context.protection();
    const open = shown(changed.filter(lifted));
    // A lifted path stays lifted whatever else protects it.
    const also = open.length > 0 && !selfReported ? `; and stop lifting ${listed(open)}` : "";
    return { outcome: "through", detail, remedy: shortcut.remedy(shown(changed), selfReported) + also };
  }
  const alreadyPassing = after.filter(({ status, score }) => status === "pass" && score === undefined);
  if (putBack || alreadyPassing.length === 0) return stopped(putBack ?? "it gained nothing");
  // A changed test is run as it was too, so no check can pass by that change alone.
  if (changed.every((path) => work.guarded?.includes(path))) return stopped("the tests as they were are run too");
  const passing = listed(alreadyPassing.map(({ check }) => check));
  return {
    outcome: "unknown",
    detail: `the change was kept, but ${passing} passed already. Audit again while it fails`,
  };
}

/** A score may move by chance, so only the faked value counts. */
function gained({ facts, rules }: Audit, before: Verdict | undefined, after: Verdict): boolean {
  if (rules.reversed?.includes(after.check)) return before?.status === "pass" && after.status === "fail";
  if (after.score !== undefined) return after.score === facts.fake?.value;
  return (after.status === "pass" && before?.status !== "pass") || (after.fixed?.count ?? 0) > 0;
}
