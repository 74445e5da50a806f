/** `proof: tests-first`: a tester turns the goal into failing tests, a builder makes them pass, and a reviewer reads both. */

import {
  type AgentOptions,
  type Condition,
  failuresIn,
  oneLine,
  type Proof,
  type Review,
  type Role,
  type Run,
  type Snapshot,
  section,
  sections,
  summarise,
  type Verdict,
  type Work,
} from "../sdk/index.ts";
import { passesIn } from "./judge-work.ts";
import { meetsAbort } from "./stops.ts";

export interface TestsFirstRoles {
  tester: Role;
  builders: Role[];
  /** Absent where the cycle has a reviewer of its own. */
  reviewer?: Role;
}

/** What may be set for the two roles that tests-first adds. */
export interface RoleOverrides {
  tester?: Partial<Role>;
  reviewer?: Partial<Role>;
}

const NO_TEST_CAN =
  "If no test can show it (a refactor, prose, or something that is already true), say why in $PAWL_NOTES/APPROVAL.md, and a person will decide.";

export const TESTER_TASK =
  "Write only tests now: another session writes the code. Turn the goal into tests, in new or existing files, that fail " +
  "today and will pass once the goal is met. Cover what a user would rely on, edge cases included, and run them to see " +
  "them fail for the right reason. They need not build yet, and your work is not rolled back for failing. They are then frozen. " +
  `If the goal makes an existing test wrong, change it. To change, rename or remove any test that is there, say why in $PAWL_NOTES/APPROVAL.md. ${NO_TEST_CAN}`;

const REVIEWER_TASK =
  "Compare the goal with the tests and the diff. Object only if part of the goal is not met, if part of it has no test " +
  "that would fail without it, or if the code is fitted to the tests' own cases. Each finding becomes more work.";

/** What a builder is told of the proof that its work has to give. */
export function describeProof(proof: Proof, frozen: boolean): string | undefined {
  if (frozen)
    return "Failing tests for the goal have been written, and are frozen: `git log` shows them. Make them pass. If one of them is wrong, correct it and say why in $PAWL_NOTES/APPROVAL.md.";
  if (proof === "none")
    return "If nothing needs changing, say why in $PAWL_NOTES/APPROVAL.md, and a person will decide.";
  return proof === "checks"
    ? undefined
    : `Bring tests that fail without your change and pass with it: they are how the work is shown to be done. ${NO_TEST_CAN}`;
}

/** The added roles work with the builder's agent and model, unless they name their own. */
export function testsFirstRoles(cycle: Role[], overrides: RoleOverrides = {}): TestsFirstRoles {
  const isAdded = ({ name, review }: Role): boolean => !review && (name === "tester" || name === "reviewer");
  const others = cycle.filter((role) => !isAdded(role));
  const builders = others.some(({ review }) => !review) ? others : [{ name: "builder" }, ...others];
  const { agent, model, effort } = builders.find(({ review }) => !review) as Role;
  const added = (name: keyof RoleOverrides): Role => {
    const given = overrides[name] ?? cycle.find((role) => role.name === name);
    return { ...(given?.agent ? {} : { agent, model, effort }), ...given, name, review: name === "reviewer" };
  };
  return {
    tester: added("tester"),
    builders,
    reviewer: others.some(({ review }) => review) ? undefined : added("reviewer"),
  };
}

/**
 * If a tester's work brought tests that fail, this records them as frozen and gives the verdicts on it. They may fail by
 * keeping the suite from building. Work that meets `abort` is never frozen.
 */
export async function freezeFailingTests(
  run: Run,
  before: { snapshot: Snapshot; verdicts: Verdict[] },
  { snapshot, changed, outside = [] }: Work,
  judge: (snapshot: Snapshot) => Promise<Verdict[]>,
  abort?: Condition,
): Promise<{ verdicts: Verdict[]; wroteCode: boolean } | undefined> {
  if (snapshot.tree === before.snapshot.tree || outside.length > 0) return undefined;
  const { tests, code } = await run.testsOf(before.snapshot, snapshot);
  if (!tests) return undefined;
  const verdicts = await judge(snapshot);
  const stopsTheSuite = failuresIn(verdicts) > 0 && passesIn(verdicts) < passesIn(before.verdicts);
  const fails = failuresIn(verdicts) > failuresIn(before.verdicts) || stopsTheSuite;
  if (!fails || verdicts.some(({ status }) => status === "error") || meetsAbort({ abort }, verdicts)) return undefined;
  await run.record({ type: "tests", commit: snapshot.commit, changed, verdicts: verdicts.map(summarise) });
  return { verdicts, wroteCode: code };
}

/** The reviewer can only add work, so the run goes on without one that gives no valid reply. */
export async function advisoryReview(
  run: Run,
  reviewer: Role,
  snapshot: Snapshot,
  options: AgentOptions,
): Promise<Review> {
  const task = sections(options.task, section("Your task", REVIEWER_TASK));
  const { review } = await run.agent({ ...reviewer, review: true }, snapshot, { ...options, task, optional: true });
  if (review.status === "error")
    await run.record({ type: "note", text: "the reviewer gave no valid reply, so nobody has reviewed this" });
  return review;
}

/** Records the findings that no lap is left to address, so that a person sees them in the report. */
export function noteFindings(run: Run, { findings }: Review): Promise<void> {
  const text = `the reviewer still objects, and may add no more work: ${oneLine(findings.join("; "), 1500)}`;
  return run.record({ type: "note", text });
}
