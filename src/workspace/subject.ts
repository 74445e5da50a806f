import { basename } from "node:path";
import { count, inert, oneLine } from "../workflow/words.ts";
import type { Change } from "./git.ts";

const WIDTH = 72;

/** A commit subject from the facts, such as `Update src/parse.ts; add src/comment.ts`. */
export function subjectOf(changes: Change[]): string {
  const verb = ({ before, after }: Change): string => (!before ? "add" : after ? "update" : "remove");
  const groups = ["update", "add", "remove"]
    .map((name) => ({ name, paths: changes.filter((change) => verb(change) === name).map(({ path }) => path) }))
    .filter(({ paths }) => paths.length > 0);
  const forms: ((paths: string[]) => string)[] = [
    (paths) => paths.join(", "),
    (paths) => paths.map((path) => basename(path)).join(", "),
    ([first = "", ...rest]) => basename(first) + (rest.length > 0 ? ` and ${count(rest.length, "other file")}` : ""),
    (paths) => count(paths.length, "file"),
  ];
  const subjects = forms.map((form) => groups.map(({ name, paths }) => `${name} ${form(paths)}`).join("; "));
  const subject = oneLine(inert(subjects.find(({ length }) => length <= WIDTH) ?? "change files"), WIDTH);
  return subject.charAt(0).toUpperCase() + subject.slice(1);
}
