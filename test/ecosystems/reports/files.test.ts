/** The report files that a check can name. */
import { expect, test } from "vitest";
import { has } from "../../support/tools.ts";
import { listed, Project } from "./project.ts";

const SPEC = `describe("sums", () => { it("adds", () => {}); it("subs", () => { throw new Error(); }); it.skip("later", () => {}); });`;
const files = {
  "package.json": "{}",
  "test/a.test.js": SPEC,
  "spec/a_spec.rb": 'RSpec.describe("sums") { it("adds") {}; it("subs") { raise }; xit("later") {} }',
};
const three = (prefix: string) => [`failed ${prefix}subs`, `passed ${prefix}adds`, `skipped ${prefix}later`];

for (const [command, file] of [
  ["mocha --reporter json > out.json", "test/a.test.js"],
  ["jest --json --outputFile=out.json", "test/a.test.js"],
  ["rspec --format json --out out.json", "spec/a_spec.rb"],
])
  test.skipIf(!has(command.split(" ")[0]))(`the JSON of ${command} names every test`, async () => {
    expect(await listed(await new Project(files).run(command, "out.json"))).toEqual(three(`${file} > sums > `));
  });

const result = (id: number, name: string, outcome: string) =>
  `<UnitTestResult testId="${id}" testName="${name}" outcome="${outcome}"/>`;
const defined = (id: number) => `<UnitTest id="${id}"><TestMethod className="sums, Tests, Version=1"/></UnitTest>`;
const cases = (attributes: string[]) =>
  ["adds", "subs", "later"].map((name, at) => `<test-case name="${name}" ${attributes[at]}/>`).join("");

test.each([
  [
    "TRX",
    `\ufeff<?xml version="1.0"?><TestRun><Results>${result(1, "sums.adds", "Passed")}${result(2, "subs", "Timeout")}
    ${result(3, "later", "NotExecuted")}</Results><TestDefinitions>${[1, 2, 3].map(defined).join("")}</TestDefinitions></TestRun>`,
    "sums > ",
  ],
  [
    "NUnit 3",
    `<test-run>${cases(["Passed", "Failed", "Skipped"].map((word) => `classname="sums" result="${word}"`))}</test-run>`,
    "sums > ",
  ],
  [
    "NUnit 2",
    `<test-results>${cases(['result="Success"', 'executed="True" success="False"', 'result="Ignored"'])}</test-results>`,
    "",
  ],
  [
    "CTRF",
    `\ufeff${JSON.stringify({
      results: {
        tests: [
          { name: "adds", status: "passed", suite: "sums" },
          { name: "subs", status: "failed", suite: ["sums"] },
          { name: "later", status: "pending", suite: ["sums"] },
        ],
      },
    })}`,
    "sums > ",
  ],
  [
    "JUnit XML, where a case that is both skipped and failed has failed unless it is a todo,",
    `<testsuite><testcase name="adds"/><testcase name="subs"><skipped/><failure/></testcase>
    <testcase name="later"><skipped type="todo"/><failure/></testcase></testsuite>`,
    "",
  ],
])("%s names every test", async (_, report, prefix) => {
  expect(await listed(await new Project({ report }).run("true", "report"))).toEqual(three(prefix));
});

test.each([
  ['{"results": ', /^report: it is not valid JSON/],
  ['{"name": "a package"}', /^report: it holds no test results/],
  ["<project/>", /^report: it holds no test results/],
])("%s is refused with the reason", async (report, refused) => {
  expect((await new Project({ report }).run("true", "report")).reading).toMatchObject({
    refused: expect.stringMatching(refused),
  });
});
