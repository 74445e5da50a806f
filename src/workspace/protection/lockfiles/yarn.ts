import { keysAt, table } from "../syntax/data.ts";
import { yaml } from "../syntax/yaml.ts";
import type { Locked } from "./lockfiles.ts";
import { needsOf, registryOf } from "./npm.ts";

export function readYarn(text: string): Locked[] | undefined {
  const lock = yaml.parse(/^__metadata:/m.test(text) ? text : asYaml(text));
  if (!lock) return undefined;
  return Object.entries(lock).flatMap(([selectors, entry]) => {
    const { resolved, resolution, version } = table(entry);
    const names = selectors.split(/,\s*/).map((selector) => selector.replace(/(?<=.)@.*/, ""));
    return [...new Set(names)].map((name) => {
      const source = String(resolution ?? resolved);
      // Yarn patches a few packages itself, TypeScript among them.
      const release = source.replace(/^(.+)@patch:\1@npm%3A([^#]+)#[\w~!]*builtin<[\w/]+>::.*/, "$1@npm:$2");
      const registry = release === `${name}@npm:${version}` ? "" : registryOf(name, source);
      return { name, source, registry, needs: needsOf(entry), programs: keysAt(entry, ["bin"]) };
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
