import { join } from "node:path";
import { expect, test } from "vitest";
import { survey } from "../../src/config/init/survey.ts";
import { isManifest, isSettings, isTest, scriptLanguageOf, testSyntaxOf } from "../../src/ecosystems/conventions.ts";
import { namingEveryTest } from "../../src/ecosystems/naming.ts";
import { findSetup } from "../../src/ecosystems/setup.ts";
import { Repository } from "../../src/git/repository.ts";
import { project } from "../support/project.ts";

test.each([
  ["package.json", "src/add.test.ts", "vitest.config.ts"],
  ["pyproject.toml", "src/test_add.py", "conftest.py"],
  ["go.mod", "add_test.go", ".golangci.yml"],
  ["Cargo.toml", "src/add_test.rs", "clippy.toml"],
  ["pom.xml", "src/AddTest.java", "testng.xml"],
  ["Gemfile", "add_spec.rb", ".rspec"],
])("the ecosystem of %s knows its tests and settings", (manifest, testFile, settings) => {
  expect([isManifest(manifest), isTest(testFile), isSettings(settings)]).toEqual([true, true, true]);
  expect(testSyntaxOf(testFile)).toBeDefined();
});

test.each([
  ["node", "a.js"],
  ["python3", "a.py"],
  ["bash", "a.sh"],
  ["ruby", "a.rb"],
  ["perl", "a.pl"],
  ["php", "a.php"],
])("a script that starts with %s is in the language of %s", (interpreter, path) => {
  expect(scriptLanguageOf(path, "")).toBeDefined();
  expect(scriptLanguageOf("check", `#!/usr/bin/env ${interpreter}\n`)).toBe(scriptLanguageOf(path, ""));
});

test("a project in both Go and Rust installs Rust's packages first, and is offered Go's tests", async () => {
  const { dir: root } = project({ "go.mod": "module a\n", "go.sum": "", "Cargo.toml": "", "Cargo.lock": "" });
  expect(findSetup(root, ".", undefined)?.command).toBe("cargo fetch --locked && go mod download");
  const repository = new Repository(root, join(root, ".git"), { PATH: process.env.PATH });
  expect((await survey(repository, ".")).tests).toBe("go test ./...");
});

test.each([
  ["react-scripts test", {}, "true"],
  ["vitest", { vitest: "^1.6.0" }, "true"],
  ["vitest --coverage", { vitest: "2.1.0" }, "true"],
  ["vitest run", { vitest: "^1.6.0" }, undefined],
  ["vitest", { vitest: "^4.0.0" }, undefined],
  ["jest", {}, undefined],
])("a script of %s with %o gets CI=%s, so that it ends", (script, devDependencies, CI) => {
  const manifest = JSON.stringify({ scripts: { test: script }, devDependencies }, null, 2);
  const read = (name: string) => (name === "package.json" ? manifest : undefined);
  expect(namingEveryTest("npm test", {}, { hooks: "/hooks", reports: "/reports" }, read).env.CI).toBe(CI);
});
