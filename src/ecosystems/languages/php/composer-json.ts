import { basename } from "node:path";
import type { Guard } from "../../guards/guard.ts";
import { revertByRule } from "../../guards/structured.ts";
import { at, keysAt } from "../../syntax/data.ts";
import { json } from "../../syntax/json.ts";

/** The scripts that the start has, which `composer test` and its like run. */
export const composerScripts: Guard = {
  applies: (path) => basename(path) === "composer.json",
  describe: (path, text) => (text.includes('"scripts"') ? `the scripts in ${path}` : undefined),
  revert: revertByRule(json, (before = {}, after) =>
    keysAt(before, ["scripts"])
      .map((name) => ["scripts", name])
      .filter((place) => JSON.stringify(at(before, place)) !== JSON.stringify(at(after, place))),
  ),
};
