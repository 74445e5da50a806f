/** Undoes each hunk of a change in turn, to find those that no check notices. */
import { isCode, parserOf, testSyntaxOf } from "../../ecosystems/conventions.ts";
import type { Check, Finding } from "../../sdk/nouns.ts";
import { count } from "../../sdk/words.ts";
import type { JudgeContext } from "../context.ts";
import { type DiffLine, diffLines } from "../reading/line-diff.ts";
import { textOf, withText } from "../snapshots.ts";
import { editsOf, type Sides } from "../views.ts";
import { checkThatNeeds } from "./needed.ts";
import { newCodeOf } from "./new-code.ts";

export interface Untested {
  findings: Finding[];
  /** How many hunks of code there are, and how many there was time for. */
  hunks: number;
  tried: number;
}

interface Hunk {
  path: string;
  lines: DiffLine[];
  /** The file without it. */
  undone(): string;
}

/** No hunk is begun once `isTimeUp`. The largest come first. */
export async function untestedIn(
  context: JudgeContext,
  sides: Sides,
  checks: Check[],
  isTimeUp: () => boolean,
): Promise<Untested> {
  const { snapshots } = context;
  const hunks: Hunk[] = [];
  for (const { path, before, after } of (await editsOf(snapshots, sides)).all)
    if (after && isCode(path) && !sides.protection.guardedAs(path))
      hunks.push(...hunksOf(path, await textOf(snapshots, before), await textOf(snapshots, after)));
  const findings: Finding[] = [];
  let tried = 0;
  for (const { path, lines, undone } of hunks.toSorted((a, b) => b.lines.length - a.lines.length)) {
    if (isTimeUp()) break;
    const view = await withText(snapshots, sides.candidate, path, undone());
    tried++;
    if (await checkThatNeeds(context, sides.candidate, view, checks)) continue;
    findings.push({
      ...{ kind: "untested", file: path, line: (lines[0]?.after ?? 0) + 1 },
      message: `No check notices when this change of ${count(lines.length, "line")} is undone.`,
      shownBy: { check: checks[0]?.name ?? "", ...view },
    });
  }
  return {
    findings: findings.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line),
    hunks: hunks.length,
    tried,
  };
}

/** The runs of changed lines, but for those that change only comments or layout, or only a test that the file holds. */
function hunksOf(path: string, before: string, after: string): Hunk[] {
  if (!testSyntaxOf(path) && !parserOf(path, after)) return [];
  const lines = after.split("\n");
  const diff = diffLines({ lines: before.split("\n"), ignored: [] }, { lines, ignored: [] });
  if (!diff) return [];
  const runs: DiffLine[][] = [[]];
  for (const line of diff)
    if (line.mark !== " ") runs.at(-1)?.push(line);
    else if (runs.at(-1)?.length) runs.push([]);
  const [whole, { isNew }] = [codeOf(path, after), newCodeOf(path, before, after)];
  return runs
    .filter((run) => run.some(({ mark, after: at }) => mark === "-" || isNew(at)))
    .map((run) => {
      const [from, added] = [run[0]?.after ?? 0, run.findLast(({ mark }) => mark === "+")];
      const removed = run.flatMap(({ mark, text }) => (mark === "-" ? text : []));
      const undone = (): string => lines.toSpliced(from, added ? added.after + 1 - from : 0, ...removed).join("\n");
      return { path, lines: run, undone };
    })
    .filter(({ undone }) => codeOf(path, undone()) !== whole);
}

/** The text without its comments and layout. Where pawl has no tokens for the language, only whole lines count as comments. */
function codeOf(path: string, source: string): string {
  const tokens = testSyntaxOf(path)?.tokens(source);
  if (!tokens)
    return source
      .replace(/^[ \t]*(#|--|\/\/).*/gm, "")
      .replace(/\s+/g, " ")
      .trim();
  return [...tokens]
    .flatMap(({ text, kind }) => (kind === "comment" || kind === "space" || /^("{3}|'{3})/.test(text) ? [] : text))
    .join(" ");
}
