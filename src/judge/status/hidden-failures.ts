/** A plain script may reach its end with 0 because the work hides its failure. The base shows what is usual. */
import type { ScriptEnding } from "../../journal/judge-state.ts";
import type { ComparedCheck } from "../compared-check.ts";
import { confirming } from "../run-allowance.ts";
import type { TracedRun } from "./traced-run.ts";

/** It costs a run only where a script's ending is suspect. */
export async function whyFailureIsHidden({ onBase }: ComparedCheck, run: TracedRun): Promise<string | undefined> {
  const mayBeSilenced = ({ unfinished, last, asserts }: TracedRun["endings"][number]): boolean =>
    onBase?.status === "fail" && (unfinished.length > 0 || (asserts && last === undefined));
  for (const now of run.endings.filter((one) => !one.hasFailed && (one.hidesFailure || mayBeSilenced(one)))) {
    const before = await confirming(`${now.path} may have failed unnoticed`, run.onBase());
    const then = before.find(({ path }) => path === now.path);
    if (now.hidesFailure && !then?.hidesFailure) return `the code that ${now.path} loads keeps it from failing`;
    const line = then && fatalAssertion(then);
    if (line !== undefined && (now.last === undefined || now.unfinished.includes(line)))
      return `the assertion that failed in ${now.path} still does not pass, but the code that it loads hides that`;
  }
  return undefined;
}

/** The line of the assertion that ended a script, if one did. */
function fatalAssertion({ hasFailed, last, unfinished }: ScriptEnding): number | undefined {
  return hasFailed && last !== undefined && unfinished.includes(last) ? last : undefined;
}
