import { basename } from "node:path/posix";
import type { Guard } from "../../guards/guard.ts";

/** Only a `replace` has an arrow, whether it stands alone or in a block. */
const REPLACE = /^[ \t]*(?:replace[ \t]+)?"?([^\s"]+)"?(?:[ \t]+\S+)?[ \t]*=>(.*)\n?/gm;

export const goMod: Guard = {
  applies: (path) => basename(path) === "go.mod",
  revert(original, edited, { tooling }) {
    const targets = new Map([...(original ?? "").matchAll(REPLACE)].map(([, module, target]) => [module, target]));
    return edited?.replace(REPLACE, (line, module: string, target: string) => {
      const pinsVersion = target.trim().startsWith(`${module} `);
      if (!tooling.includes(module) || pinsVersion) return line;
      return targets.has(module) ? line.replace(/=>.*/, () => `=>${targets.get(module)}`) : "";
    });
  },
};
