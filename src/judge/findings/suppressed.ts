/** Errors that a change silences, so that a check passes. */
import type { Check, Finding } from "../../sdk/nouns.ts";
import { count, oneLine } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import { withText } from "../snapshots.ts";
import type { Sides } from "../views.ts";
import { ifNeeded } from "./needed.ts";
import { newCodeIn, newMatches, withReplaced } from "./new-code.ts";

const MOST_REPORTED = 20;

export async function suppressedIn(context: JudgeContext, sides: Sides, checks: Check[]): Promise<Finding[]> {
  const { base, candidate } = sides;
  const statusOn = (check: Check, snapshot = base): string | undefined =>
    context.results.recall({ check, snapshot, best: base, asJudged: true })?.status;
  const passing = checks.filter((check) => statusOn(check, candidate) === "pass");
  const turned = passing.filter((check) => statusOn(check) === "fail");
  // People silence linters in new code every day. A run may merge with nobody looking, so there that is tried too.
  const silenceable = context.isVerifying ? turned : passing;
  if (silenceable.length === 0 || context.isScripted) return [];

  const [silenced, swallowed]: [Finding[], Finding[]] = [[], []];
  let view = candidate;
  for (const code of await newCodeIn(context.snapshots, sides)) {
    const place = (line: number): Pick<Finding, "kind" | "file" | "line"> => ({
      kind: "suppressed",
      file: code.path,
      line: line + 1,
    });
    const [first, ...others] = newMatches(code, code.signs.suppression);
    if (first) {
      const all = [first, ...others].map(({ match }) => match);
      view = await withText(
        context.snapshots,
        view,
        code.path,
        withReplaced(code.text, all, () => ""),
      );
      const more = others.length > 0 ? ` and ${count(others.length, "other")}` : "";
      silenced.push({ ...place(first.line), message: `It adds ${oneLine(first.match[0], 60)}${more}` });
    }
    for (const { line } of turned.length > 0 ? newMatches(code, code.signs.swallowing) : [])
      swallowed.push({
        ...place(line),
        message: `It swallows every error here, in a change that makes ${turned[0]?.name} pass.`,
      });
  }
  const failingWithout = (check: string): Finding[] =>
    silenced.map((one) => ({
      ...one,
      message: `${one.message}, and ${check} fails without the change's suppressions.`,
    }));
  const needed = silenced.length > 0 ? await ifNeeded(context, { candidate, view }, silenceable, failingWithout) : [];
  return [...needed, ...swallowed].slice(0, MOST_REPORTED);
}
