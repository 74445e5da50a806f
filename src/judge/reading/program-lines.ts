/** Tells the part of a file that is a program from the part that is a library. */
import { functionsOf, type SourceFile } from "./functions.ts";
import { lineTest } from "./outline.ts";

const READS_ARGUMENTS = /\b(argv|ARGV|argparse|parse_args|click|os\.Args)\b/;
const OF_A_PROGRAM = /^_*(main|cli)$|usage|help|version$/i;
const ONLY_AS_A_PROGRAM = /^if .*(__name__|__FILE__|require\.main|import\.meta)/;

/** Returns a test for whether a line, from 0, runs only when the file is started as a program. */
export async function programLineTest(file: SourceFile): Promise<(line: number) => boolean> {
  const lines = file.text.split("\n");
  const guard = lines.findIndex((line) => ONLY_AS_A_PROGRAM.test(line));
  const isScript = /__main__\.py$/.test(file.path) || (guard < 0 && READS_ARGUMENTS.test(file.text));
  if (guard < 0 && !isScript) return () => false;
  const functions = await functionsOf(file);
  const isInFunction = lineTest(functions);
  const isInProgram = lineTest(
    functions.filter(
      ({ name, first, last }) =>
        OF_A_PROGRAM.test(name) || READS_ARGUMENTS.test(lines.slice(first, last + 1).join("\n")),
    ),
  );
  const isGuarded = (at: number): boolean =>
    guard >= 0 && at >= guard && lines.slice(guard + 1, at + 1).every((line) => !/^\w/.test(line));
  return (at) => isInProgram(at) || isGuarded(at) || (isScript && !isInFunction(at));
}
