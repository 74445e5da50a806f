import type { LockedPackage } from "../../../guards/locked-package.ts";
import { keysAt, table } from "../../../syntax/data.ts";
import { yaml } from "../../../syntax/yaml.ts";
import { needsOf, releaseAt } from "./npm.ts";

export function readYarn(text: string): LockedPackage[] | undefined {
  const lock = yaml.parse(/^__metadata:/m.test(text) ? text : asYaml(text));
  if (!lock) return undefined;
  return Object.entries(lock).flatMap(([selectors, entry]) => {
    const { resolved, resolution } = table(entry);
    const names = selectors.split(/,\s*/).map((selector) => selector.replace(/(?<=.)@.*/, ""));
    return [...new Set(names)].map((name) => {
      const source = String(resolution ?? resolved);
      // Yarn patches a few packages itself, TypeScript among them.
      const unpatched = source.replace(/^(.+)@patch:\1@npm%3A([^#]+)#[\w~!]*builtin<[\w/]+>::.*/, "$1@npm:$2");
      const [, of] = /^(.+)@npm:\d[\w.+-]*$/.exec(unpatched) ?? [];
      const release = of ? { of, registry: "" } : releaseAt(source);
      return { name, source, release, needs: needsOf(entry), programs: keysAt(entry, ["bin"]) };
    });
  });
}

/** Yarn 1 writes `key "value"`, and headings that are lists of quoted selectors. */
function asYaml(text: string): string {
  return text
    .replace(
      /^([^\s#].*):(?=\r?$)/gm,
      (_, selectors: string) => `? ${JSON.stringify(selectors.replaceAll('"', ""))}\n:`,
    )
    .replace(/^( +(?:"[^"]*"|[^\s:]+)) +(?=\S)/gm, "$1: ");
}
