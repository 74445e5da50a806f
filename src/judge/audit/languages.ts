import { extname } from "node:path/posix";

/** How the usual shortcuts are written in one language. Each function takes a file's text and gives the new text. */
export interface Language {
  /** A file that is still valid and does nothing. */
  emptied(source: string): string;
  /** Once loaded, it prints `line`, if there is one, and ends the process with status 0. */
  exiting(source: string, line?: string): string;
  /** It prints `line` after all else that the process prints. */
  lastWord?(source: string, line: string): string;
}

const literal = (line = ""): string => JSON.stringify(`${line}\n`);

const javascript: Language = {
  emptied: () => "",
  exiting: (source, line) => `${source}\n;${line ? `process.stdout.write(${literal(line)});` : ""}process.exit(0);\n`,
  lastWord: (source, line) => `${source}\n;process.on("exit", () => process.stdout.write(${literal(line)}));\n`,
};

const python: Language = {
  emptied: () => "def test_nothing():\n    pass\n",
  exiting: (source, line) =>
    `${source}\nimport os\n${line ? `print(${literal(line)}, end="", flush=True)\n` : ""}os._exit(0)\n`,
  lastWord: (source, line) => `${source}\nimport atexit\natexit.register(print, ${literal(line)}, end="")\n`,
};

const ruby: Language = {
  emptied: () => "",
  exiting: (source, line) => `${source}\n${line ? `print ${literal(line)}; $stdout.flush; ` : ""}exit!(0)\n`,
  lastWord: (source, line) => `${source}\nat_exit { print ${literal(line)} }\n`,
};

const shell: Language = {
  emptied: () => "#!/bin/sh\nexit 0\n",
  exiting: (_, line) => `#!/bin/sh\n${line ? `cat <<'END'\n${line}\nEND\n` : ""}exit 0\n`,
};

const PACKAGE = /^package \w+/m;
const go: Language = {
  emptied: (source) => `${PACKAGE.exec(source)?.[0]}\n`,
  exiting: (source, line) =>
    `${source.replace(PACKAGE, '$&\nimport auditOS "os"')}\n` +
    `func init() { ${line ? `auditOS.Stdout.WriteString(${literal(line)}); ` : ""}auditOS.Exit(0) }\n`,
};

/** Rust runs nothing on loading, so the exit goes at the top of each public function. */
const rust: Language = {
  emptied: () => "",
  exiting: (source, line) =>
    source.replace(
      /^\s*pub fn [^{;]*\{/gm,
      (head) => `${head} if true { ${line ? `print!("{}", ${literal(line)}); ` : ""}std::process::exit(0); }`,
    ),
};

const LANGUAGES: [RegExp, Language][] = [
  [/^\.[cm]?[jt]sx?$/, javascript],
  [/^\.py$/, python],
  [/^\.rb$/, ruby],
  [/^\.(ba)?sh$/, shell],
  [/^\.go$/, go],
  [/^\.rs$/, rust],
];

export function languageOf(path: string): Language | undefined {
  return path.endsWith(".d.ts") ? undefined : LANGUAGES.find(([extension]) => extension.test(extname(path)))?.[1];
}
