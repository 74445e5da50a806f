import { statSync } from "node:fs";
import { configurationNear, specOf } from "../config/spec.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { asMermaid, asText, type DrawingWithPath } from "../ui/view/drawing.ts";
import { drawingWithPath } from "../ui/view/drawing-path.ts";
import { stateOf } from "../ui/view/follow.ts";
import { findRun, repositoryHere } from "./find-run.ts";
import { print, printJson } from "./terminal.ts";

interface Options {
  mermaid?: boolean;
  json?: boolean;
}

/** Draws a file, or a run with its path. Given neither, it draws the project's file, or else its latest run. */
export async function graph(given: string | undefined, { mermaid, json }: Options): Promise<number> {
  if (mermaid && json) throw new UsageError("give --mermaid or --json, not both.");
  const subject = given ?? configurationNear(process.cwd(), (await repositoryHere()).root);
  const picture = subject !== undefined && isFile(subject) ? await ofFile(subject) : await ofRun(subject);
  if (json) printJson(picture);
  else if (mermaid) print(asMermaid(picture));
  else print(asText(picture));
  return 0;
}

/** No run's name has a dot, so a mistyped file is reported as a file. */
function isFile(subject: string): boolean {
  return subject.includes(".") || (statSync(subject, { throwIfNoEntry: false })?.isFile() ?? false);
}

async function ofFile(file: string): Promise<DrawingWithPath> {
  const { declared } = await specOf({ cwd: process.cwd(), env: process.env, file, flags: {}, goalOptional: true });
  if (declared.drawing) return declared.drawing;
  throw new UsageError(
    `${file} is a plain workflow(), whose shape is known only as it runs. See the steps that a run took: pawl graph RUN`,
  );
}

async function ofRun(name: string | undefined): Promise<DrawingWithPath> {
  const run = await findRun(name);
  return drawingWithPath(run.started, run.journal.read(1), stateOf(run).stop?.stop);
}
