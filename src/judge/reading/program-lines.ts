/** Tells the part of a file that is a program from the part that is a library. */
import { type DefinedFunction, functionNamesIn, functionsOf, type SourceFile } from "./functions.ts";
import { lineTest } from "./outline.ts";

const READS_ARGUMENTS = /\b(argv|ARGV|argparse|parse_args|click|os\.Args)\b/;
const ONLY_AS_A_PROGRAM = /^if \(?(__name__|__FILE__|\$0|\$PROGRAM_NAME|require\.main) *==|^if \(import\.meta/;

/**
 * Returns a test for whether a line, from 0, belongs to the program: to its start, to a function that this calls or that
 * reads its arguments, or to a new function that one of those calls. `before` is the file's earlier text.
 */
export async function programLineTest(file: SourceFile, before: string): Promise<(line: number) => boolean> {
  const lines = file.text.split("\n");
  const guard = lines.findIndex((line) => ONLY_AS_A_PROGRAM.test(line));
  const isScript = /__main__\.py$/.test(file.path) || (guard < 0 && READS_ARGUMENTS.test(file.text));
  if (guard < 0 && !isScript) return () => false;
  const functions = await functionsOf(file);
  const isInFunction = lineTest(functions);
  const afterGuard = lines.findIndex((line, at) => at > guard && /^\w/.test(line));
  const isAtStart = (at: number): boolean =>
    isScript ? !isInFunction(at) : at >= guard && (afterGuard < 0 || at < afterGuard);

  const textOf = ({ first, last }: DefinedFunction): string => lines.slice(first, last + 1).join("\n");
  const calledBy = (text: string): DefinedFunction[] => functions.filter(({ name }) => text.includes(`${name}(`));
  const reached = new Set([
    ...calledBy(lines.filter((_, at) => isAtStart(at)).join("\n")),
    ...functions.filter((one) => READS_ARGUMENTS.test(textOf(one))),
  ]);
  const old = await functionNamesIn({ path: file.path, text: before });
  for (const caller of reached) for (const one of calledBy(textOf(caller))) if (!old.has(one.name)) reached.add(one);
  const isInProgram = lineTest([...reached]);
  return (at) => isAtStart(at) || isInProgram(at);
}
