import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";
import { install } from "../workflows/flows.ts";

test("the published types accept the examples and refuse each misuse", () => {
  const repo = project();
  install(repo);
  const sources = [
    join(ROOT, "test/sdk/misuses.ts"),
    ...readdirSync(join(ROOT, "examples")).flatMap((name) =>
      name.endsWith(".ts") ? join(ROOT, "examples", name) : [],
    ),
  ];
  const compilerOptions = { strict: true, noEmit: true, module: "NodeNext", target: "ES2023", types: ["node"] };
  repo.write({
    ...Object.fromEntries(sources.map((path) => [path.split("/").at(-1), readFileSync(path)])),
    "package.json": { type: "module" },
    "tsconfig.json": { compilerOptions },
  });
  const { status, stdout } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), {
    cwd: repo.dir,
    env: repo.env,
    encoding: "utf8",
  });
  expect([stdout, status]).toEqual(["", 0]);
});
