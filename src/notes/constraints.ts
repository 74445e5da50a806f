import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../git/files.ts";
import { whileLocked } from "../git/lock.ts";
import { decodeText } from "../git/text.ts";
import { inert, oneLine } from "../sdk/words.ts";
import type { Places } from "../workspace/run-context.ts";
import type { Effect } from "../workspace/step.ts";

const MOST = 30;
const LEARNED = /\(learned from .*\)$/;
const HEADING = `# Constraints for this project: one a line, yours to edit. Past ${MOST}, the oldest that a model learned go.`;

export function constraintsFile({ project }: Pick<Places, "project">): string {
  return join(project, "constraints.md");
}

/** The list that a project's runs share. */
export const constraints: Effect<"constraints"> = async (step, input) => {
  const file = constraintsFile({ project: step.runContext.common });
  const texts = input.add.map((given) => oneLine(inert(String(given)), 500));
  for (const text of texts) step.emitWithResult({ type: "learned", text, file });
  return addConstraints(file, texts);
};

/** Returns the list as it then is. A line that a person wrote is never dropped from the file. */
export function addConstraints(path: string, texts: string[]): Promise<string[]> {
  return whileLocked(`${path}.turn`, () => add(path, texts));
}

function add(path: string, texts: string[]): string[] {
  const lines = existsSync(path) ? decodeText(readFileSync(path)).trimEnd().split("\n") : [HEADING, ""];
  const textOf = (line: string): string => (line.startsWith("#") ? "" : line.replace(/^\s*[-*+]\s+/, "").trim());
  const gist = (text: string): string => text.replace(LEARNED, "").trim().toLowerCase();

  for (const text of texts) if (!lines.some((line) => gist(textOf(line)) === gist(text))) lines.push(`- ${text}`);
  if (texts.length > 0) {
    const learned = lines.filter((line) => LEARNED.test(line));
    const dropped = learned.slice(0, Math.max(0, lines.filter(textOf).length - MOST));
    for (const line of dropped) lines.splice(lines.indexOf(line), 1);
    writeWhole(path, `${lines.join("\n")}\n`);
  }
  return lines
    .map(textOf)
    .filter(Boolean)
    .slice(0, MOST)
    .map((text) => oneLine(text, 500));
}
