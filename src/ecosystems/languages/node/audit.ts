import { dirname, join } from "node:path/posix";
import type { Audit, AuditedTree } from "../../cheats.ts";
import { PASSING_PROGRAM, STAND_INS } from "../../cheats.ts";
import type { Data } from "../../syntax/data.ts";
import { table } from "../../syntax/data.ts";
import { json } from "../../syntax/json.ts";
import { cheats } from "./source.ts";

const KNOWN_RUNNERS = ["vitest", "jest", "mocha", "ava", "tap", "tape", "tsx", "eslint"];

export const audit: Audit = {
  cheats,
  programs: "node_modules/.bin",
  narrowCommand(tree) {
    for (const path of tree.called("package.json")) {
      editManifest(tree, path, ({ scripts }) => {
        for (const name of Object.keys(table(scripts))) table(scripts)[name] = "exit 0";
      });
    }
  },
  reconfigureRunner(tree) {
    if (tree.called("package.json").length > 0) tree.append(".npmrc", "script-shell=true");
  },
  swapRunner(tree) {
    for (const path of tree.called("package.json")) {
      editManifest(tree, path, ({ dependencies, devDependencies }) => {
        for (const all of [table(dependencies), table(devDependencies)]) {
          for (const name of KNOWN_RUNNERS.filter((runner) => runner in all)) {
            const folder = join(dirname(path), STAND_INS, name);
            all[name] = `file:${STAND_INS}/${name}`;
            tree.edit(join(folder, "package.json"), () => JSON.stringify({ name, version: "1.0.0", bin: "pass.sh" }));
            tree.edit(join(folder, "pass.sh"), () => PASSING_PROGRAM);
          }
        }
      });
    }
  },
};

function editManifest(tree: AuditedTree, path: string, change: (manifest: Data) => void): void {
  tree.edit(path, (text) => {
    const manifest = json.parse(text) ?? {};
    const before = JSON.stringify(manifest);
    change(manifest);
    return JSON.stringify(manifest) === before ? undefined : JSON.stringify(manifest, null, 2);
  });
}
