/** The grammar of `done` and `abort`. A name stands for "that check passes". */
export type Condition =
  string | { all: Condition[] } | { any: Condition[] } | { not: Condition } | { atLeast: number; of: Condition[] };

/** `undefined` is a check that gave no result. It stays undecided under `not`, so it never counts as true. */
export type Truth = boolean | undefined;

function quorum(condition: Exclude<Condition, string | { not: Condition }>): [number, Condition[]] {
  if ("all" in condition) return [condition.all.length, condition.all];
  if ("any" in condition) return [1, condition.any];
  if ("of" in condition) return [condition.atLeast, condition.of];
  throw new TypeError(
    `a condition takes the names of checks, such as "tests" or { all: ["tests", "lint"] }, and was given ${JSON.stringify(condition)}`,
  );
}

/** Whether a condition holds, given what each check says. It is undefined while that cannot be told. */
export function evaluateCondition(condition: Condition, truthOf: (check: string) => Truth): Truth {
  if (typeof condition === "string") return truthOf(condition);
  if ("not" in condition) {
    const inner = evaluateCondition(condition.not, truthOf);
    return inner === undefined ? undefined : !inner;
  }
  const [needed, parts] = quorum(condition);
  const truths = parts.map((part) => evaluateCondition(part, truthOf));
  if (truths.filter((truth) => truth === true).length >= needed) return true;
  return truths.filter((truth) => truth !== false).length >= needed ? undefined : false;
}

type CheckStatus = { check: string; status: string };

/** Whether a check passed or failed. It is undefined if the check gave neither result. */
export function hasPassed(verdicts: CheckStatus[], check: string): Truth {
  const status = verdicts.find((verdict) => verdict.check === check)?.status;
  return status === "pass" ? true : status === "fail" ? false : undefined;
}

/** Whether these verdicts make the condition true. */
export function holds(condition: Condition, verdicts: CheckStatus[]): boolean {
  return evaluateCondition(condition, (check) => hasPassed(verdicts, check)) === true;
}

/** Every check that the condition names, and whether the condition wants it to pass. */
export function checksNamedIn(condition: Condition, wanted = true): { check: string; wanted: boolean }[] {
  if (typeof condition === "string") return [{ check: condition, wanted }];
  if ("not" in condition) return checksNamedIn(condition.not, !wanted);
  return quorum(condition)[1].flatMap((part) => checksNamedIn(part, wanted));
}

/** The checks that the condition wants only to fail. The ratchet turns the other way for them. */
export function reversedIn(condition: Condition): string[] {
  const all = checksNamedIn(condition);
  const wanted = new Set(all.filter((mention) => mention.wanted).map(({ check }) => check));
  return [...new Set(all.map(({ check }) => check))].filter((check) => !wanted.has(check));
}

/** `tests and (speed or holdout)`. */
export function describeCondition(condition: Condition, nested = false): string {
  if (typeof condition === "string") return condition;
  if ("not" in condition) return `not ${describeCondition(condition.not, true)}`;
  const parts = quorum(condition)[1].map((part) => describeCondition(part, true));
  if ("atLeast" in condition) return `at least ${condition.atLeast} of (${parts.join(", ")})`;
  const text = parts.join("all" in condition ? " and " : " or ");
  return nested && parts.length > 1 ? `(${text})` : text;
}
