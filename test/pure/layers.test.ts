import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.ts";

/** From the top. A folder may import from its own line and from those below. */
const LAYERS = [
  ["cli.ts", "index.ts", "cli", "testing"],
  ["web", "mcp", "watch", "schedule", "init"],
  ["attended.ts"],
  ["notify", "disk"],
  ["config"],
  ["view"],
  ["engine"],
  ["effects"],
  ["judge"],
  ["agents", "checks", "tasks"],
  ["workspace"],
  ["sandbox"],
  ["workflow"],
];

const sources = (readdirSync(join(ROOT, "src"), { recursive: true }) as string[])
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => {
    const text = readFileSync(join(ROOT, "src", path), "utf8");
    const imports = [...text.matchAll(/^(?:import|export|\}) [^"\n]*from "([^"]+)";$|\bimport\("([^"]+)"\)/gm)].map(
      (match) => match[1] ?? match[2],
    );
    return { path, text, imports };
  });
const layerOf = (path: string) => LAYERS.findIndex((folders) => folders.includes(path.split("/")[0]));

test("imports point down the layers", () => {
  expect(sources.filter(({ path }) => layerOf(path) < 0)).toEqual([]);
  const edges = sources.flatMap(({ path, imports }) =>
    imports.filter((name) => name.startsWith(".")).map((name) => [path, join(dirname(path), name)]),
  );
  expect(edges.length).toBeGreaterThan(sources.length);
  expect(edges.filter(([from, to]) => layerOf(to) < layerOf(from))).toEqual([]);
});

test("the workflow layer imports no package and reads no clock", () => {
  const pure = sources.filter(({ path }) => path.startsWith("workflow/"));
  expect(pure.flatMap(({ imports }) => imports.filter((name) => !name.startsWith(".")))).toEqual([]);
  expect(
    pure.filter(({ text }) => /Date\.now\(|new Date\(|performance\.now\(/.test(text)).map(({ path }) => path),
  ).toEqual([]);
});

test("only the sandbox layer starts processes", () => {
  const starters = sources
    .filter(({ imports }) => imports.includes("node:child_process"))
    .map(({ path }) => path.split("/")[0]);
  expect(new Set(starters)).toEqual(new Set(["sandbox"]));
});
