/** Finds and edits the scripts that stand in a shell's commands, as in `node -e "assert(...)"` or a here-document. */
import { scriptLanguageOf } from "../../ecosystems/conventions.ts";
import type { ScriptLanguage } from "../../ecosystems/syntax/script-syntax.ts";
import { commands } from "../../sandbox/command-words.ts";
import { quote } from "../../sandbox/launcher.ts";

export interface InlineScript {
  language: ScriptLanguage;
  script: string;
  /** The interpreter with its flags. */
  opening: string;
}

/** It gives nothing for a script that is to stay as it is. */
export type ScriptEdit = (found: InlineScript) => string | undefined;

const ENDINGS: Record<string, string> = { node: ".js", python: ".py", ruby: ".rb", perl: ".pl", php: ".php" };
/** It may be a variable, such as `$(PYTHON)`. */
const INTERPRETER = String.raw`\b(${Object.keys(ENDINGS).join("|")})[\d.]*[)}"]*(?: +-[^\s<]*){0,9}`;
/** A script in which the shell would put a value is left out. */
const QUOTED = String.raw`'[^']*'|"(?:[^"\\$\x60]|\\.)*"`;
const AS_AN_ARGUMENT = new RegExp(String.raw`(${INTERPRETER} +(?:-[ecr]|--eval) +)(${QUOTED})(?![^\s;&|)])`, "gi");
const AS_A_DOCUMENT = new RegExp(
  String.raw`(${INTERPRETER} *<< *["']?(?<tag>\w+)["']?\n)([\s\S]*?)(?=\n\k<tag>$)`,
  "gim",
);

/** An edited argument stays on one line, as a Makefile's recipe has to. */
export function withInlineScripts(text: string, edit: ScriptEdit, { isMakefile = false } = {}): string {
  const edited = (opening: string, program: string, script: string): string | undefined => {
    const language = scriptLanguageOf(`script${ENDINGS[program.toLowerCase()]}`, "");
    return language && !(isMakefile && script.includes("$")) ? edit({ language, script, opening }) : undefined;
  };
  return text
    .replace(
      AS_A_DOCUMENT,
      (_, opening, program, _tag, script) => opening + (edited(opening, program, script) ?? script),
    )
    .replace(AS_AN_ARGUMENT, (_, opening, program, word) => {
      const script = edited(opening, program, commands(word)[0]?.[0] ?? "");
      if (script === undefined) return opening + word;
      const escaped = quote(script.replaceAll("\\", "\\\\").replaceAll("\n", "\\n"));
      return `${opening}"${isMakefile ? "$$" : "$"}(printf %b ${escaped})"`;
    });
}

export function inlineScriptsIn(text: string): InlineScript[] {
  const found: InlineScript[] = [];
  withInlineScripts(text, (one) => void found.push(one));
  return found;
}
