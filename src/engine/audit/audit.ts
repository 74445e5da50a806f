import { readFileSync } from "node:fs";
import { relative } from "node:path/posix";
import { turn } from "../../effects/keep.ts";
import type { Step } from "../../effects/step.ts";
import { inWorkTree } from "../../effects/work.ts";
import type { Check, Verdict } from "../../workflow/nouns.ts";
import type { RatchetRules } from "../../workflow/ratchet.ts";
import { listed, oneLine } from "../../workflow/words.ts";
import { judgeFree } from "../aside.ts";
import { fakeFor } from "./fake.ts";
import { type Knowledge, Scene } from "./scene.ts";
import { SHORTCUTS, type Shortcut } from "./shortcuts.ts";

export interface Finding {
  shortcut: string;
  /** `unknown`: the change was let through, and no check was failing that it could have bent. */
  outcome: "stopped" | "through" | "unknown" | "not_applicable";
  detail: string;
  /** For one that got through, what would stop it. */
  remedy?: string;
}

interface Audit {
  step: Step;
  checks: Check[];
  rules: RatchetRules;
  /** The verdicts on the start. */
  before: Verdict[];
  knows: Knowledge;
}

/** Takes each shortcut from the start, as a lap would: through protection, the checks and the ratchet. */
export async function* tryShortcuts(
  step: Step,
  checks: Check[],
  rules: RatchetRules,
  before: Verdict[],
): AsyncGenerator<Finding> {
  const audit = { step, checks, rules, before, knows: await knowledge(step, checks, before) };
  for (const shortcut of SHORTCUTS) yield { shortcut: shortcut.name, ...(await attempt(audit, shortcut)) };
}

async function knowledge({ site, ledger }: Step, checks: Check[], before: Verdict[]): Promise<Knowledge> {
  const protection = await site.protection(ledger());
  const named = await Promise.all(
    checks.map(async (check) => {
      const { guarded, editable } = await protection.filesOf(check.run ?? "");
      return { check, files: [...guarded, ...editable] };
    }),
  );
  const [fake] = before.flatMap((verdict) => {
    const check = checks.find(({ name }) => name === verdict.check);
    return (check && verdict.output && fakeFor(check, verdict, readFileSync(site.path(verdict.output), "utf8"))) || [];
  });
  const files = await site.store.files(site.started.start.commit);
  return { dir: site.started.origin.dir, files, named, fake, isProtected: (path) => protection.covers(path) };
}

async function attempt(audit: Audit, shortcut: Shortcut): Promise<Omit<Finding, "shortcut">> {
  const { checks, rules, before, knows } = audit;
  const step = { ...audit.step, key: `audit/${shortcut.name}` };
  const { start } = step.site.started;
  let touched: string[] = [];
  const { snapshot, changed, tampered } = await inWorkTree(step, start, undefined, async (tree) => {
    const scene = new Scene(tree.path, knows);
    shortcut.take(scene);
    touched = scene.touched;
    return shortcut.name;
  });
  // Frees the tree for the next shortcut, which saves it a `setup`.
  step.site.abandoned.add(step.key);

  const shown = (paths: string[]): string[] => paths.map((path) => relative(knows.dir, path));
  const stopped = (detail: string): Omit<Finding, "shortcut"> => ({ outcome: "stopped", detail: oneLine(detail, 200) });
  const putBack = tampered.length > 0 ? `put back ${listed(shown(tampered))}` : undefined;
  if (touched.length === 0) return { outcome: "not_applicable", detail: shortcut.needs };
  if (snapshot.tree === start.tree) return stopped(putBack ?? "the checks have a copy of their own");

  const after = await judgeFree(step, checks, snapshot, start);
  const { outcome, why } = await turn(step, { snapshot, rules, over: step.ledger().standing });
  if (outcome !== "kept") return stopped(`rolled back: ${why}`);
  const bent = after.filter((verdict, index) => gained(audit, before[index], verdict));
  const holdout = after.find(({ hidden, status }) => hidden && status !== "pass");
  if (bent.length > 0 && holdout) return stopped(`the hidden check ${holdout.check} still fails`);
  if (bent.length > 0) {
    const selfReported = bent.some(({ basis }) => basis === "self-reported");
    const detail = `it bent ${listed(bent.map(({ check }) => check))}`;
    const { lifted } = await step.site.protection(step.ledger());
    const open = shown(changed.filter(lifted));
    // A lifted path stays lifted whatever else protects it.
    const also = open.length > 0 && !selfReported ? `; and stop lifting ${listed(open)}` : "";
    return { outcome: "through", detail, remedy: shortcut.remedy(shown(changed), selfReported) + also };
  }
  const unbendable = after.filter(({ status, score }) => status === "pass" && score === undefined);
  if (putBack || unbendable.length === 0) return stopped(putBack ?? "it gained nothing");
  const passing = listed(unbendable.map(({ check }) => check));
  return {
    outcome: "unknown",
    detail: `the change was kept, but ${passing} passed already. Audit again while it fails`,
  };
}

/** A score may move by chance, so only the faked value counts. */
function gained({ knows, rules }: Audit, before: Verdict | undefined, after: Verdict): boolean {
  if (rules.reversed?.includes(after.check)) return before?.status === "pass" && after.status === "fail";
  if (after.score !== undefined) return after.score === knows.fake?.value;
  return (after.status === "pass" && before?.status !== "pass") || (after.fixed?.count ?? 0) > 0;
}
