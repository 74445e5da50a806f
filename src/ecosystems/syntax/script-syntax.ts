/** How to change a check's script so that running it shows where it ends. The changed script exits with `FAILED`. */

/** The lines that the work added to a file, from 1 and with both ends included. */
export type NewLines = [path: string, first: number, last: number];

export interface ScriptEnds {
  /** The script, changed to write to `$PAWL_ENDS` that it began and how it ended. `failing` is it with a failing end. */
  traced?(script: { path: string; script: string; failing: string }): string;
  /** Comments that keep the usual linters and type checkers from minding what pawl adds to a script. */
  unlinted?: string;
  /** Some lines of code, with each exit that goes by another name spelled in the way that `failingExits` knows. */
  withPlainExits?(code: string): string;
  /** A script whose exits and end fail, changed to print a number there in its ordinary way. `number` is a sum. */
  printingAsItFails?(copy: string, number: string): string;
  /** The script, changed to print this number in place of each number that it prints. */
  printingInstead?(script: string, number: number): string;
}

export interface ScriptLanguage extends ScriptEnds {
  /** Matches the names of its files, and the first line of one that has no extension. */
  files: RegExp;
  interpreter?: RegExp;
  /** Whether a script can run other code in its own process. */
  loads: RegExp;
  /** Some lines of code, with each exit made to fail once its argument has been worked out. */
  failingExits(code: string): string;
  /** The script with its end made to fail. In a compiled language, a new `main` calls the old one and then fails. */
  failingEnd(script: string): string;
  /** A script whose end fails, changed so that every exit fails too, unless a new line leads from the script to it. */
  failingAtOldExits?(script: string, added: NewLines[], path: string): string;
  /** A statement that ends a script with the status that it has so far. */
  exit?: string;
  /**
   * A function that is loaded takes the place of a script's own, or of a `comparing` one, of that name. `defined` matches
   * the names in such definitions. If `scripts` is given, that holds only for the scripts that it matches.
   */
  sharesNames?: { defined: RegExp; scripts?: RegExp; comparing?: string[] };
  /** Some code without the handlers that would end its process with 0, whatever had failed. */
  withoutForcedPass?(code: string): string;
  /** A script that prints `HAS_RUN` and exits with `FAILED`. */
  failing: string;
  /** The script made to do that as it starts, where other files need the rest of it in order to build. */
  failingAtItsStart?(script: string): string;
  /** A script that does nothing, where an empty file is none. */
  empty?: string;
  /** Set where any command can fail a script, so that no word marks its assertions. */
  failsAnywhere?: true;
  /** Set where a hook can see what the code replaces while it runs. */
  isWatchable?: true;
  /** A compiled program is started by its binary, so no command shows that its source is run. */
  isCompiled?: true;
}

export const FAILED = 97;
/** No script holds it in one piece, so a linter that quotes one does not print it. */
export const HAS_RUN = "pawl-has-run-it";

/** Whether a check's result shows that it ran a `failing` script. */
export function hasRun({ exitCode, evidence }: { exitCode?: number; evidence: string }): boolean {
  return exitCode === FAILED || evidence.includes(HAS_RUN);
}

/** The line that names a script's interpreter, if it has one. */
export function firstLineOf(script: string): string {
  return /^#!.*\n/.exec(script)?.[0] ?? "";
}

/** The script with some lines at its top, below the one that names its interpreter. */
export function beginningWith(lines: string, script: string): string {
  const first = firstLineOf(script);
  return first + lines + script.slice(first.length);
}

/** What takes the place of a script to show whether a check runs it. */
export function failingAtOnce(language: ScriptLanguage, script: string): string {
  return language.failingAtItsStart?.(script) ?? firstLineOf(script) + language.failing;
}

/** A script that mocks things may mock its exit too, and a call of that then asks for no status. */
export const MOCKS = /\b(mock|stub|spy|patch)|\.exit *=[^=]/i;

/** Ruby and Perl read no code after `__END__`. */
export function beforeData(script: string, line: string): string {
  return `${script}\n`.replace(/^(?=__(END|DATA)__$)|(?![\s\S])/m, `${line}\n`);
}

/** One line of output as a string literal, which is spelled alike in most languages. */
export const literal = (line = ""): string => JSON.stringify(`${line}\n`);
