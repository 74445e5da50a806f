/** Make, just and Task, which a project in any language may use. */

import type { Ecosystem, Project, Suggestions } from "../ecosystem.ts";
import { rewritesFiles } from "../rewriting.ts";

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export const taskRunners: Ecosystem = {
  files: {
    tasks: { make: MAKEFILES, just: ["justfile", "Justfile", ".justfile"], task: ["Taskfile.yml", "Taskfile.yaml"] },
  },
  runners: {
    // The project's own folder of programs may be on the PATH.
    filesNamed: (word, [program]) =>
      word === program && /^[\w.-]+$/.test(word)
        ? ["", "bin/", "script/", "scripts/"].map((folder) => folder + word)
        : undefined,
  },
  audit: {
    narrowCommand(tree) {
      for (const path of tree.called(...MAKEFILES)) tree.edit(path, (text) => `${text}\nSHELL := true\n`);
    },
  },
  suggest,
};

function suggest({ read }: Project): Suggestions | undefined {
  const text = read("Makefile") ?? read("makefile") ?? read("GNUmakefile");
  const ruleOf = (name: string): string | undefined =>
    new RegExp(`^${name}\\s*:(?!=)(.*(\\n\\t.*)*)`, "m").exec(text ?? "")?.[1];
  const target = (...names: string[]): string | undefined => {
    const name = names.find(
      (one) => new RegExp(`^${one}\\s*:(?!=)`, "m").test(text ?? "") && !rewritesFiles(one, ruleOf),
    );
    return name && `make ${name}`;
  };
  return text === undefined
    ? undefined
    : { tests: target("test", "check"), lint: target("lint"), bench: target("bench") };
}
