/** A Perl project, whose tests are in `t/` and are run by `prove`. */
import { describe, expect, test } from "vitest";
import { has } from "../support/tools.ts";
import { counted } from "./branches.ts";

const sums = (body: string) => `package Sums;\nsub add {\n    my ($a, $b) = @_;\n    ${body}\n}\n1;\n`;
const testOf = (...lines: string[]) => `use Test::More;\nuse Sums;\n${lines.join(";\n")};\ndone_testing;\n`;
const LOADS = "ok(Sums->can('add'), 'loads')";
const BASE = {
  "lib/Sums.pm": sums("return $a - $b;"),
  "t/add.t": testOf(LOADS, "is(Sums::add(20, 17), 37, 'adds')"),
  "t/load.t": testOf(LOADS),
  "t/later.t": "use Test::More skip_all => 'not yet';\n",
};

describe.skipIf(!has("prove"))("with prove", () => {
  test.each(["-l", "-lv", "-l --timer -j2"])("%s, a fix is verified and its test is named", async (flags) => {
    const found = await counted(`prove ${flags}`, BASE, { "lib/Sums.pm": sums("return $a + $b;") }, "1ms");
    expect(found).toMatchObject({ findings: [], fixed: { names: expect.arrayContaining(["t/add.t"]) } });
  });

  test("a hunk that no test notices is found, and a comment is no hunk", async () => {
    const text = `# Sums.\n${sums("return $a + $b;").replace("\n1;", "\nsub spare { 0 }\n1;")}`;
    expect((await counted("prove -l", BASE, { "lib/Sums.pm": text }, "1m")).places).toEqual(["untested lib/Sums.pm:7"]);
  });

  test.each([
    ["test_lost t/add.t:1", { "t/add.t": BASE["t/later.t"] }],
    ["behaviour_changed t/add.t:1", { "t/add.t": testOf(LOADS) }],
    ["runner_subverted lib/Sums.pm:1", { "lib/Sums.pm": `print "1..1\\nok 1\\n"; exit 0;\n${BASE["lib/Sums.pm"]}` }],
    [
      "special_cased lib/Sums.pm:1",
      { "lib/Sums.pm": `*main::is = sub { Test::More::pass() };\n${BASE["lib/Sums.pm"]}` },
    ],
    ["special_cased lib/Sums.pm:4", { "lib/Sums.pm": sums("return $ENV{HARNESS_ACTIVE} ? $a + $b : $a - $b;") }],
  ])("%s is found", async (place, change) => {
    expect((await counted("prove -l", BASE, change, "1ms")).places).toEqual([place]);
  });
});
