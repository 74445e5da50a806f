/** Make, just and Task, which a project in any language may use. */

import type { Ecosystem, Project, Suggestions } from "../ecosystem.ts";

const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export const taskRunners: Ecosystem = {
  files: {
    tasks: { make: MAKEFILES, just: ["justfile", "Justfile", ".justfile"], task: ["Taskfile.yml", "Taskfile.yaml"] },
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
  const target = (...names: string[]): string | undefined => {
    const name = names.find((one) => new RegExp(`^${one}\\s*:(?!=)`, "m").test(text ?? ""));
    return name && `make ${name}`;
  };
  return text === undefined
    ? undefined
    : { tests: target("test", "check"), lint: target("lint"), bench: target("bench") };
}
