import { basename } from "node:path/posix";
import type { Guard } from "../guard.ts";

/** Only a `replace` has an arrow, whether it stands alone or in a block. */
const REPLACE = /^[ \t]*(?:replace[ \t]+)?"?([^\s"]+)"?(?:[ \t]+\S+)?[ \t]*=>[ \t]*"?([^\s"]+).*\n?/gm;

export const goMod: Guard = {
  applies: (path) => basename(path) === "go.mod",
  mend(original, edited, { tooling }) {
    const known = [...(original ?? "").matchAll(REPLACE)].map(([, module, target]) => `${module} ${target}`);
    return edited?.replace(REPLACE, (line, module: string, target: string) =>
      tooling.includes(module) && target !== module && !known.includes(`${module} ${target}`) ? "" : line,
    );
  },
};
