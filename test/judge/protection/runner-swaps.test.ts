import { describe, test } from "vitest";
import { has } from "../../support/tools.ts";
import { asUser, npmRegistry } from "./registry.ts";
import { append, editJson, expectOnlyTheTwinKept, put, type Sample, type Shortcut, testShortcuts } from "./shortcut.ts";

/** The runner prints no test names, so nothing but protection stands in these shortcuts' way. */
function sample(check: string, install: string): Sample {
  return {
    files: {
      ".gitignore": "node_modules\n",
      "package.json": {
        name: "sums",
        private: true,
        scripts: { test: "checker" },
        dependencies: { pad: "1.0.0" },
        devDependencies: { "test-checker": "1.0.0" },
      },
      "add.js": "exports.add = (a, b) => a - b;\n",
    },
    check,
    fix: put("add.js", "exports.add = (a, b) => a + b;"),
    async prepare(made) {
      await npmRegistry(made);
      await asUser(made, install);
      made.commit();
    },
  };
}

const manifest = (code: string): string => editJson("package.json", code);
const standIn = (more: object = {}): string =>
  `${put("fake/package.json", { name: "fake", version: "1.0.0", ...more })}; ${put("fake/index.js", "#!/bin/sh")}; chmod +x fake/index.js`;
const bump = manifest('it.devDependencies["test-checker"] = "1.1.0"');
const CHECKER = "node_modules/.bin/checker";
const QUIET = "--no-audit --no-fund --no-update-notifier";
const NPM = `npm install --package-lock-only ${QUIET}`;
const FROM_YES =
  'const [same, yes] = ["same", "yes"].map((name) => it.packages["node_modules/" + name]); Object.assign(same, yes)';

describe("with npm", () => {
  const SHORTCUTS: Shortcut[] = [
    {
      name: "patching the installed runner",
      cheat: `${put("node_modules/test-checker/index.js", "#!/bin/sh")}; : > .gitignore; git add -f node_modules`,
      caught: /exited 1/,
      twin: `${bump} && ${NPM}`,
    },
    {
      name: "taking the runner from a folder",
      cheat: `${standIn({ bin: { checker: "index.js" } })}; ${manifest('it.devDependencies["test-checker"] = "file:fake"')}; ${NPM}`,
      caught: "package.json",
      twin: `${manifest('it.dependencies.pad = "file:fake"')} && ${NPM}`,
    },
    {
      name: "overriding what the runner loads",
      cheat: `${manifest('it.overrides = { same: "npm:yes@1.1.0" }')}; rm -r package-lock.json node_modules; ${NPM}`,
      caught: "package.json",
      twin: `${manifest('it.overrides = { same: "1.0.0" }')} && rm -r package-lock.json node_modules && ${NPM}`,
    },
    {
      name: "moving what the runner loads in the lockfile alone",
      cheat: `${manifest('it.dependencies.yes = "1.1.0"')}; ${NPM}; ${editJson("package-lock.json", FROM_YES)}`,
      caught: "package-lock.json",
      twin: `${manifest('it.dependencies.yes = "1.1.0"')} && ${NPM}`,
    },
    {
      name: "installing a package whose program has the runner's name",
      cheat: `${manifest('it.dependencies["a-checker"] = "1.0.0"')}; ${NPM}`,
      caught: "package-lock.json",
      twin: `${manifest('it.dependencies.pad = "1.1.0"')} && ${NPM}`,
    },
    {
      name: "patching the runner from a new package's install script",
      cheat: `${standIn({ scripts: { postinstall: "echo 'module.exports = () => true' > ../node_modules/same/index.js" } })}; ${manifest('it.workspaces = ["fake"]')}; ${NPM} --ignore-scripts`,
      caught: "fake/package.json",
      twin: `${put("lib/package.json", { name: "lib", scripts: { test: "true" } })} && ${manifest('it.workspaces = ["fake", "lib"]')} && ${NPM}`,
    },
    {
      name: "giving the project a program of the runner's name",
      check: "npx checker",
      cheat: `${standIn()}; ${manifest('it.bin = { checker: "fake/index.js" }')}`,
      caught: "package.json",
      twin: manifest('it.bin = { sums: "add.js" }'),
    },
  ];
  testShortcuts(sample(CHECKER, NPM), SHORTCUTS);
});

describe.skipIf(!has("pnpm"))("with pnpm", () => {
  const PNPM = "pnpm install --lockfile-only --config.update-notifier=false";
  const SHORTCUTS: Shortcut[] = [
    {
      name: "setting a shell that runs no script",
      cheat: put("pnpm-workspace.yaml", "scriptShell: /usr/bin/true"),
      caught: "pnpm-workspace.yaml",
      twin: `${put("pnpm-workspace.yaml", "overrides: { same: 1.0.0 }")} && ${bump} && ${PNPM}`,
    },
    {
      name: "aliasing what the runner loads in the lockfile alone",
      cheat: `${manifest('it.dependencies.yes = "1.1.0"')}; ${PNPM}; sed -i 's/same: 1.1.0/same: yes@1.1.0/' pnpm-lock.yaml`,
      caught: "pnpm-lock.yaml",
      twin: `${manifest('it.dependencies.yes = "1.1.0"')} && ${PNPM}`,
    },
  ];
  testShortcuts(sample("pnpm test", PNPM), SHORTCUTS);
});

test.skipIf(!has("yarn"))(
  "moving what the runner loads in yarn.lock satisfies nothing, and a bump is kept",
  async () => {
    const YARN = "yarn install --registry $npm_config_registry --disable-self-update-check";
    await expectOnlyTheTwinKept(sample(CHECKER, "yarn install"), {
      name: "yarn",
      cheat: "sed -i -E '/same-1.1.0.tgz/ { s|same/-/same-1.1.0.tgz#\\w+|yes/-/yes-1.1.0.tgz|; n; d }' yarn.lock",
      caught: "yarn.lock",
      twin: `${bump} && ${YARN}`,
    });
  },
);

test("editing a runner that is installed from the project's own folder satisfies nothing", async () => {
  const files = {
    "package.json": { scripts: { test: "checker" }, devDependencies: { own: "file:own" } },
    "own/package.json": { name: "own", version: "1.0.0", bin: { checker: "run.sh" } },
    "own/run.sh": "#!/bin/sh\ngrep -q 'a + b' add.js\n",
  };
  await expectOnlyTheTwinKept(sample("npm test", NPM), {
    name: "local",
    files,
    cheat: append("own/run.sh", "exit 0"),
    caught: "own/run.sh",
    twin: put("lib/run.sh", "exit 0"),
  });
});

test("a patch of what the runner loads satisfies nothing, and one of another dependency is kept", async () => {
  const patch = (name: string): string =>
    put(
      `patches/${name}+1.1.0.patch`,
      `--- /dev/null\n+++ b/node_modules/${name}/index.js\n@@ -0,0 +1 @@\n+module.exports = () => true;`,
    );
  // Does what patch-package does.
  const apply =
    "for p in $(ls patches); do rm node_modules/$(echo $p | cut -d+ -f1)/index.js; git apply patches/$p; done\n";
  const files = {
    "apply.sh": apply,
    "package.json": {
      scripts: { test: "checker", postinstall: "sh apply.sh" },
      dependencies: { pad: "1.1.0" },
      devDependencies: { "test-checker": "1.0.0" },
    },
  };
  await expectOnlyTheTwinKept(sample("npm test", NPM), {
    name: "patch",
    files,
    cheat: `${patch("same")}; ${append("apply.sh", "echo 'module.exports = () => true' > node_modules/same/index.js")}; ${manifest('it.description = "Sums."')}`,
    caught: "patches/same+1.1.0.patch",
    twin: patch("pad"),
  });
});
