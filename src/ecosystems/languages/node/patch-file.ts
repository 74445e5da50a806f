import { basename } from "node:path/posix";
import type { Guard } from "../../guards/guard.ts";

/** patch-package, pnpm and Yarn apply these while they install. */
export const patchFile: Guard = {
  applies: (path) => /(^|\/)patches\/.*\.patch$/.test(path),
  revert(_, edited, { path, previous, tooling }) {
    const title = basename(path, ".patch").replace(/^(@[\w.-]+?)(\+|__)/, "$1/");
    const touched = [...(edited ?? "").matchAll(/^(?:\+\+\+|diff) .*node_modules\/((?:@[\w.-]+\/)?[\w.-]+)/gm)];
    const names = [title.replace(/(?<=.)(@|\+|-npm-).*/, ""), ...touched.map(([, name = ""]) => name)];
    return names.some((name) => name === ".bin" || tooling.includes(name)) ? previous : edited;
  },
};
