import { compareInventories } from "../../checks/inventory.ts";
import type { Check, Sample, Snapshot } from "../../workflow/nouns.ts";
import { digest } from "../digest.ts";
import type { Ruling } from "../events.ts";
import { inTurn, type Step } from "../step.ts";
import { ruleByCommand, scored } from "./command.ts";
import { ruleByRubric } from "./rubric.ts";
import { median } from "./score.ts";

export interface Subject {
  check: Check;
  snapshot: Snapshot;
  /** What tests are compared with, and the opponent under `against: best`. */
  best: Snapshot;
  /** For a unit's check: the tree before its work, which stands in for the start, and its scope. */
  base?: Snapshot;
  scope?: string[];
  /** Without the check's declared cache. */
  clean?: boolean;
  /** Takes the latest ruling even if it is an error, so that the ratchet sees what the workflow saw. */
  asJudged?: boolean;
}

export function ran({ tests }: Pick<Ruling, "tests"> = {}): number {
  return tests ? tests.passed + tests.failed : 0;
}

/** Rulings are remembered by tree, check and opponent, and by the settings that shape the sandbox. */
function keyOf(step: Step, { check, snapshot, best }: Subject, clean: boolean): string {
  const { setup, build, services, sandbox } = step.ledger().settings;
  return digest([
    snapshot.tree,
    // Many units may have the same check under their own names.
    { ...check, name: undefined, after: undefined },
    check.against && best.tree,
    clean || !check.cache,
    setup,
    build,
    services,
    sandbox,
  ]);
}

/** A ruling without the cache answers for one with it, and never the other way round. */
export function recall(step: Step, subject: Subject): Ruling | undefined {
  const find = (clean: boolean): Ruling | undefined => step.find("ruling", keyOf(step, subject, clean))?.ruling;
  const ruling = find(true) ?? (subject.clean ? undefined : find(false));
  const hollow = ruling?.exitCode === 0 && ruling.tests !== undefined && ran(ruling) === 0;
  return subject.asJudged || (ruling?.status !== "error" && !hollow) ? ruling : undefined;
}

export function rulingOn(step: Step, subject: Subject): Promise<Ruling> {
  const key = keyOf(step, subject, subject.clean ?? false);
  const rule = async (): Promise<Ruling> => {
    const known = recall(step, subject);
    if (known) return known;
    const { check } = subject;
    const ruling = await (check.rubric
      ? repeated(check, () => ruleByRubric(step, subject))
      : step.site.gate.pass(check.exclusive ?? false, () => steadied(step, subject)));
    // A fleet's events pass through Temporal, and a hidden check's output may quote it. That stays in its log.
    const veil = step.fleet && check.hidden ? { evidence: "", failing: undefined, flaky: undefined } : {};
    step.emit({ type: "ruling", key, check: check.name, ruling: { ...ruling, ...veil } });
    await step.fleet?.flush();
    return ruling;
  };
  // Two machines that run the same command lose only time. Two that ask a judge pay twice.
  return subject.check.rubric ? inTurn(step, key, rule) : step.site.turns.take(key, rule);
}

/** Tests that changed between two rulings. */
export async function changesBetween(
  { site }: Step,
  before?: Ruling,
  after?: Ruling,
): Promise<{ broke: Sample; fixed: Sample } | undefined> {
  if (!before?.inventory || !after?.inventory || before.inventory === after.inventory) return undefined;
  return compareInventories(site.path(before.inventory), site.path(after.inventory));
}

/** A test that newly fails is run once more before it costs a lap. One that flips is flaky. */
async function steadied(step: Step, subject: Subject): Promise<Ruling> {
  const rule = (): Promise<Ruling> => repeated(subject.check, () => ruleByCommand(step, subject));
  const first = await rule();
  const best = recall(step, { ...subject, snapshot: subject.best, clean: false });
  if (!(await changesBetween(step, best, first))?.broke.count) return first;
  const second = await rule();
  const flipped = await changesBetween(step, first, second);
  if (!flipped || second.status === "error" || flipped.fixed.count + flipped.broke.count === 0) return first;
  const kinder = (second.tests?.failed ?? 0) <= (first.tests?.failed ?? 0) ? second : first;
  return { ...kinder, flaky: [...flipped.fixed.names, ...flipped.broke.names] };
}

/** Every repeat has to rule; the median score counts. */
async function repeated(check: Check, rule: () => Promise<Ruling>): Promise<Ruling> {
  const rulings: Ruling[] = [];
  while (rulings.length < (check.repeat ?? 1)) {
    const ruling = await rule();
    if (ruling.score === undefined && ruling.status !== "pass") return ruling;
    rulings.push(ruling);
  }
  const scores = rulings.flatMap(({ score }) => score ?? []);
  const middle = rulings.toSorted((a, b) => (a.score ?? 0) - (b.score ?? 0))[Math.floor(rulings.length / 2)] as Ruling;
  if (scores.length < 2) return middle;
  const statesItsOwn = check.report === "verdict" || (check.rubric !== undefined && check.target === undefined);
  return { ...middle, ...(statesItsOwn ? { score: median(scores) } : scored(check, median(scores))) };
}
