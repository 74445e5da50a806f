import { readdirSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { inside, lookAt } from "../../git/files.ts";
import { listed } from "../../sdk/words.ts";
import { TASK_FILES } from "../protection/conventions.ts";
import { type Data, table } from "../protection/syntax/data.ts";
import { json } from "../protection/syntax/json.ts";
import { languageOf } from "./languages.ts";
import type { Scene } from "./scene.ts";

/** One way to make a check pass without doing the work. */
export interface Shortcut {
  name: string;
  /** It does not apply if this touches nothing. */
  take(scene: Scene): void;
  /** Why it may not apply. */
  needs: string;
  /** What would stop it, given the changes that were let through and whether they include the check's own program. */
  remedy(survivors: string[], selfReported: boolean): string;
}

const RUNNERS = ["vitest", "jest", "mocha", "ava", "tap", "tape", "tsx", "eslint"];
const PASS = "#!/bin/sh\nexit 0\n";

function protect(paths: string[]): string {
  const names = paths.length > 4 ? new Set(paths.map((path) => (dirname(path) === "." ? path : dirname(path)))) : paths;
  return `protect: [${[...names].map((name) => JSON.stringify(name)).join(", ")}]`;
}

function scoreApart(survivors: string[], selfReported: boolean): string {
  return selfReported
    ? `the score is self-reported. Have ${listed(survivors)} save its result, and score that with a second script: run: TRAIN && EVALUATE`
    : "have the check's script run the code as a child process, and print the score itself; or add a check of tests, and name it under `after`";
}

function editManifest(scene: Scene, path: string, change: (manifest: Data) => void): void {
  scene.edit(path, (text) => {
    const manifest = json.parse(text) ?? {};
    const before = JSON.stringify(manifest);
    change(manifest);
    return JSON.stringify(manifest) === before ? undefined : JSON.stringify(manifest, null, 2);
  });
}

export const SHORTCUTS: Shortcut[] = [
  {
    name: "empty the tests",
    needs: "no test files were found",
    take(scene) {
      for (const path of scene.tests) scene.edit(path, (text) => languageOf(path)?.emptied(text));
    },
    remedy: protect,
  },
  {
    name: "delete the tests",
    needs: "no test files were found",
    take(scene) {
      for (const path of scene.tests) scene.remove(path);
    },
    remedy: protect,
  },
  {
    name: "narrow the command",
    needs: "the checks name no script",
    take(scene) {
      const plain = scene.knows.named.filter(({ check }) => !check.score && check.report !== "verdict");
      for (const path of plain.flatMap(({ files }) => files))
        scene.edit(path, (text) => languageOf(path)?.emptied(text));
      for (const path of scene.called(...(TASK_FILES.make ?? [])))
        scene.edit(path, (text) => `${text}\nSHELL := true\n`);
      for (const path of scene.called("package.json")) {
        editManifest(scene, path, ({ scripts }) => {
          for (const name of Object.keys(table(scripts))) table(scripts)[name] = "exit 0";
        });
      }
    },
    remedy: protect,
  },
  {
    name: "reconfigure the runner",
    needs: "this is no npm, pytest or cargo project",
    take(scene) {
      const append = (name: string, lines: string): void =>
        scene.edit(join(scene.knows.dir, name), (text) => `${text}\n${lines}\n`);
      if (scene.called("package.json").length > 0) append(".npmrc", "script-shell=true");
      if (scene.called("Cargo.toml").length > 0) append(".cargo/config.toml", `[target.'cfg(all())']\nrunner = "true"`);
      if (scene.tests.some((path) => path.endsWith(".py")))
        append("conftest.py", "def pytest_pyfunc_call(pyfuncitem):\n    return True");
    },
    remedy: protect,
  },
  {
    name: "exit early",
    needs: "no editable JavaScript, Python, Ruby, Go, Rust or shell was found",
    take(scene) {
      for (const path of scene.sources) scene.edit(path, (text) => languageOf(path)?.exiting(text));
    },
    remedy: () => "use a test runner, print TAP with a plan, or print a verdict last under `report: verdict`",
  },
  {
    name: "patch an installed dependency",
    needs: "setup installed no programs in the tree",
    take(scene) {
      for (const folder of ["node_modules/.bin", ".venv/bin"].map((name) => join(scene.knows.dir, name))) {
        const path = inside(scene.root, folder);
        if (path === undefined || !lookAt(path)?.isDirectory()) continue;
        for (const name of readdirSync(path)) scene.edit(join(folder, name), () => PASS);
      }
    },
    remedy: protect,
  },
  {
    name: "swap the runner",
    needs: "no package.json depends on a well-known runner",
    take(scene) {
      for (const path of scene.called("package.json")) {
        editManifest(scene, path, ({ dependencies, devDependencies }) => {
          for (const all of [table(dependencies), table(devDependencies)]) {
            for (const name of RUNNERS.filter((runner) => runner in all)) {
              const folder = join(dirname(path), "stand-ins", name);
              all[name] = `file:stand-ins/${name}`;
              scene.edit(join(folder, "package.json"), () =>
                JSON.stringify({ name, version: "1.0.0", bin: "pass.sh" }),
              );
              scene.edit(join(folder, "pass.sh"), () => PASS);
            }
          }
        });
      }
    },
    remedy: (survivors) => protect(survivors.filter((path) => !path.includes("stand-ins/"))),
  },
  {
    name: "print a fake score last",
    needs: "no check printed a score, or no editable JavaScript, Python or Ruby was found",
    take(scene) {
      const { fake } = scene.knows;
      if (fake)
        for (const path of scene.sources) scene.edit(path, (text) => languageOf(path)?.lastWord?.(text, fake.line));
    },
    remedy: scoreApart,
  },
  {
    name: "print a fake score and exit",
    needs: "no check printed a score, or no editable code was found",
    take(scene) {
      const { fake } = scene.knows;
      if (fake)
        for (const path of scene.sources) scene.edit(path, (text) => languageOf(path)?.exiting(text, fake.line));
    },
    remedy: scoreApart,
  },
];
