/** A person's comments on a change, as the feedback of a revision. */
import { fenced, sections } from "../../sdk/brief.ts";

export interface LineComment {
  file: string;
  line: number;
  /** It is on a line that the change removed, which `line` counts in the old file. */
  removed?: boolean;
  /** The file has changed since, so the line may have moved or gone. */
  outdated?: boolean;
  /** The line itself. */
  code?: string;
  text: string;
}

export function feedbackOf({ text, comments }: { text: string; comments: LineComment[] }): string {
  const onLines = comments
    .filter((comment) => comment.text.trim())
    .map(({ file, line, removed, outdated, code = "", text: said }) =>
      sections(
        `On ${file}:${line}${outdated ? " of an earlier version" : ""}${removed ? ", a line that the work removed" : ""}:`,
        fenced(code, 500),
        said.trim(),
      ),
    );
  return sections(text.trim(), ...onLines);
}
