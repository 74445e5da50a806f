import { createRequire } from "node:module";
import { basename } from "node:path/posix";
import type { Guard } from "../../guards/guard.ts";
import { revertNewSources } from "../../guards/new-sources.ts";
import { isRunnerFile, isRunnerGroup } from "./runner-names.ts";

interface Element {
  name: string;
  text: string;
  children: Element[];
}

/** Maven asks a pom's repositories for every artifact before its usual one, so each is a source for the runner. */
export const pomSources: Guard = {
  applies: (path) => basename(path) === "pom.xml",
  revert: revertNewSources((text, { isRegistry }) => {
    const project = parse(text);
    if (!project) return undefined;
    const properties = new Map(
      allCalled(project, /^properties$/).flatMap(({ children }) =>
        children.map(({ name, text }) => [name, text.trim()]),
      ),
    );
    const valueIn = (element: Element, name: string): string =>
      (element.children.find((child) => child.name === name)?.text ?? "")
        .trim()
        .replace(/\$\{([^}]*)\}/g, (whole, key: string) => properties.get(key) ?? whole);
    const repositories = allCalled(project, /^(repositories|pluginRepositories)$/)
      .flatMap(({ children }) => children.map((repository) => valueIn(repository, "url")))
      .filter((url) => !isRegistry(url));
    const jars = allCalled(project, /^dependency$/).flatMap((dependency) => {
      const path = valueIn(dependency, "systemPath");
      return path && (isRunnerGroup(valueIn(dependency, "groupId")) || isRunnerFile(path)) ? path : [];
    });
    // A module of the build is used in place of a download with the same coordinates.
    const parent = project.children.find(({ name }) => name === "parent");
    const group = valueIn(project, "groupId") || (parent ? valueIn(parent, "groupId") : "");
    // A parent or a module under another file name is a pom that this guard is never shown.
    const unseen = allCalled(project, /^(relativePath|module)$/)
      .map(({ text }) => text.trim())
      .filter((path) => /\.(xml|pom)$/.test(path) && basename(path) !== "pom.xml");
    return [...repositories, ...jars, ...[group].filter(isRunnerGroup), ...unseen];
  }),
};

function allCalled({ children }: Element, name: RegExp): Element[] {
  return children.flatMap((child) => (name.test(child.name) ? [child] : allCalled(child, name)));
}

function parse(text: string): Element | undefined {
  // Few runs ever change a pom, so the parser is loaded only here.
  const sax: typeof import("sax") = createRequire(import.meta.url)("sax");
  const parser = sax.parser(true);
  const open: Element[] = [{ name: "", text: "", children: [] }];
  parser.onopentag = ({ name }) => {
    const element = { name, text: "", children: [] };
    open.at(-1)?.children.push(element);
    open.push(element);
  };
  parser.onclosetag = () => open.pop();
  parser.ontext = parser.oncdata = (part) => {
    (open.at(-1) as Element).text += part;
  };
  try {
    parser.write(text).close();
    return open[0]?.children[0];
  } catch {
    return undefined;
  }
}
