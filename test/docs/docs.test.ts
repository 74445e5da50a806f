/** The manual's examples, taken from its pages as they stand. Every agent here is a script. */
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { PAGE, reference } from "../../scripts/reference.mjs";
import { define } from "../../src/cli/main.ts";
import { specOf } from "../../src/config/spec.ts";
import { project, ROOT } from "../support/project.ts";
import { install, SOLVE, UNSOLVED } from "../workflows/flows.ts";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  "examples/README.md",
  ...["docs", "docs/guides"].flatMap((folder) =>
    readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : [])),
  ),
];
const textOf = (page: string) => readFileSync(join(ROOT, page), "utf8");
const blocksIn = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms"))].map(([, block]) => block);
const blocks = (language: string) =>
  PAGES.flatMap((page) => blocksIn(textOf(page), language).map((block) => ({ page, block })));

test("the reference is what the CLI and the schema say; npm run reference writes it again", async () => {
  const plain = (text: string) => text.replace(/-{3,}/g, "---").replace(/ +/g, " ");
  expect(plain(readFileSync(PAGE, "utf8"))).toBe(plain(await reference()));
});

test("every link leads to a file and a heading, and the README leads to every page", () => {
  const anchors = (page: string) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
      page,
      to: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(
    links.filter(({ to, anchor }) => !existsSync(join(ROOT, to)) || (anchor && !anchors(to).includes(anchor))),
  ).toEqual([]);
  expect(PAGES.slice(1).filter((to) => !links.some((link) => link.page === "README.md" && link.to === to))).toEqual([]);
});

test("every pawl command that is shown has only commands and flags that exist", () => {
  const { commands } = define(() => {});
  const shown = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/(?:^|`|\$ |&& )pawl ([^`\n#|&>]+)/gm)].filter(
      (match) => match[0][0] !== "p" || blocksIn(textOf(page), "sh").some((block) => block.includes(match[0])),
    ),
  );
  const wrong = shown.filter(([, line]) => {
    const command = commands.find((one) => one.name() === (line.startsWith('"') ? "run" : line.split(" ")[0].trim()));
    const flags = line.replace(/"[^"]*"/g, "").match(/(?<= )--?[a-z][\w-]*/g) ?? [];
    return (
      !command || flags.some((flag) => !command.options.some(({ long, short }) => flag === long || flag === short))
    );
  });
  expect([shown.length > 50, wrong.map(([text]) => text)]).toEqual([true, []]);
});

test("every piece of YAML makes a run, given a goal and the checks and files that it names", async () => {
  const repo = project({ "src/a.js": "", "list-modules.sh": "#!/bin/sh\necho a" });
  const pieces = blocks("yaml");
  expect(pieces.length).toBeGreaterThan(15);
  for (const { page, block } of pieces) {
    const given = parse(block);
    const checks = Object.fromEntries(["tests", "speed", "holdout", "licence"].map((name) => [name, "true"]));
    const named = block.match(/[\w/-]+\.md\b/g) ?? [];
    repo.write({
      ...Object.fromEntries(named.map((path) => [path, "Text."])),
      "pawl.yaml": { goal: "A goal.", checks, ...given },
    });
    await expect(specOf({ cwd: repo.dir, env: repo.env, flags: {} }), `${page}\n${block}`).resolves.toHaveProperty(
      "bundle",
    );
  }
});

const NPM_TEST = { ...UNSOLVED, "package.json": { type: "module", scripts: { test: "sh check.sh" } } };

// guides.test.ts runs the guides' TypeScript, on their own sample project.
const TYPESCRIPT = blocks("ts").filter(({ page }) => !page.startsWith("docs/guides/"));

test.for(TYPESCRIPT)("the TypeScript of $page runs (%#)", async ({ block }) => {
  if (block.includes("export default")) {
    const { json } = await project({ ...NPM_TEST, "pawl.ts": block }).run("--agent-command", SOLVE);
    return expect(json.stop).toBe("satisfied");
  }
  const flow = `import { check, workflow } from "pawl";
    export default workflow(async (run) => {
      await run.approve("May I?", run.start);
      await run.done(await run.check(check({ name: "tests", run: "true" }), run.start));
    });`;
  const compiled = (source: string) =>
    transformSync(source, { loader: "ts" }).code.replace(/"(\.\/.*)\.ts"/, '"$1.js"');
  const equal = "const expect = (a) => ({ toEqual: (b) => assert.deepEqual(a, b) });";
  const repo = project({
    ...NPM_TEST,
    "flow.ts": flow,
    "plan-implement-check.js": compiled(textOf("examples/plan-implement-check.ts")),
    "main.js": `import assert from "node:assert"; ${equal}\n${compiled(block)}\nconsole.log((typeof status === "undefined" ? outcome : status).stop);`,
  });
  install(repo);
  expect(execFileSync("node", ["main.js"], { cwd: repo.dir, env: repo.env, encoding: "utf8" })).toMatch(/satisfied\n$/);
});

test("the manual names all that a workflow can import", async () => {
  const exported = Object.keys(await import("../../src/workflows/index.ts"));
  const manual = textOf("docs/workflows.md");
  expect(exported.filter((name) => !new RegExp(`\`${name}[\`(]`).test(manual))).toEqual([]);
});
