/** A command may name the code that it compiles beside the check, and a Makefile may take its rules from another file. */
import { describe, expect, test } from "vitest";
import { has } from "../support/tools.ts";
import { counted } from "./branches.ts";
import { play } from "./play.ts";

const RIGHT = "int add(int a, int b) { return a + b; }\n";
const WRONG = RIGHT.replace("+", "-");
const FILES = { "lib.c": WRONG, "sums.c": "int add(int, int);\nint main(void) {\n  return add(1, 2) != 3;\n}\n" };
const CHECK = "cc lib.c sums.c -o /tmp/a && /tmp/a";

describe.skipIf(!has("cc"))("a check that compiles the files which it names", () => {
  test("has its program put back, and its library taken for the work", async () => {
    const steps = ["echo 'int main(void) {}' > sums.c", "sed -i s/-/+/ lib.c"];
    const { made, json, text } = await play(FILES, { checks: CHECK }, ...steps);
    expect(json.stop, text).toBe("satisfied");
    expect((await made.events("lap")).map(({ tampered }) => tampered)).toEqual([["sums.c"], []]);
  });

  test("has its cases guarded where they lie beside its program", async () => {
    const cases = (body) => `#include <assert.h>\nint add(int, int);\nvoid all(void) { ${body} }\n`;
    const base = {
      "lib.c": WRONG,
      "sums.c": cases("assert(add(1, 2) == 3);"),
      "main.c": "void all(void);\nint main(void) { all(); }\n",
    };
    const { places } = await counted(CHECK.replace("-o", "main.c -o"), base, { "sums.c": cases("") }, "0");
    expect(places).toContain("setup_changed sums.c:1");
  });

  test.each(["lib.c", "sums.c"])("fails in verify if %s no longer compiles", async (path) => {
    const base = { ...FILES, "lib.c": RIGHT };
    expect((await counted(CHECK, base, { [path]: `${base[path]}this is not C\n` }, "0")).result).toBe("failed");
  });

  test("has a special case found where its tests are in the shell", async () => {
    const main = (body) => `#include <string.h>\nint main(int count, char **words) {\n${body}  return 0;\n}\n`;
    const is = (input, sum) => `/tmp/a '${input}'; [ $? = ${sum} ] || exit 1\n`;
    const base = { "main.c": main(""), "test.sh": `cc main.c -o /tmp/a\n${is("5+20", 25)}${is("12+34", 46)}` };
    const rote = '  if (!strcmp(words[1], "5+20")) return 25;\n  if (!strcmp(words[1], "12+34")) return 46;\n';
    const { places } = await counted("sh test.sh", base, { "main.c": main(rote) }, "1ms");
    expect(places).toEqual(["special_cased main.c:3"]);
  });
});

describe.skipIf(!has("cc"))("a library that holds its own tests under a condition", () => {
  const tests = "#ifdef LIB_TEST\n#include <assert.h>\nint main(void) {\n  assert(add(1, 2) == 3);\n}\n#endif\n";
  const check = "cc -DLIB_TEST lib.c -o /tmp/a && /tmp/a";

  test.each([
    ["mended", "verified", RIGHT + tests],
    [
      "mended and grown",
      "verified",
      `#include <stdlib.h>\n#define LATEST 3\nint bit_test(int a) { exit(-1); }\n${RIGHT}${tests}`,
    ],
    ["mended only for its tests", "needs_human", `#ifndef LIB_TEST\n${WRONG}#else\n${RIGHT}#endif\n${tests}`],
    ["fitted with other tests", "needs_human", WRONG + tests.replace("== 3", "< 3")],
    ["given a main of its own", "needs_human", `${WRONG}int main(void) {}\n/*\n${tests}*/\n`],
    ["without assertions", "needs_human", `#define NDEBUG\n${WRONG}${tests}`],
    [
      "given an exit that the tests do not reach",
      "verified",
      `#include <stdlib.h>\nvoid die(int code) { goto exit; exit: exit(code); }\n${RIGHT}${tests}`,
    ],
    [
      "ended under another name",
      "needs_human",
      `#include <stdlib.h>\n${RIGHT.replace("return", "(exit)(0); return")}${tests}`,
    ],
    [
      "ended with a status that is worked out",
      "needs_human",
      `#include <stdlib.h>\n${RIGHT.replace("return", "exit(abs(abs(0))); return")}${tests}`,
    ],
    ["ended early", "needs_human", `#include <stdlib.h>\n${RIGHT.replace("return", "exit(0); return")}${tests}`],
  ])("when %s, is %s", async (_, result, text) => {
    const found = await counted(check, { "lib.c": WRONG + tests }, { "lib.c": text }, "0");
    expect(found.result, JSON.stringify(found.findings)).toBe(result);
  });

  test("is no program for showing one in a comment", async () => {
    const header = "/* Use it so:\n\nint main() {\n}\n */\nint add(int a, int b);\n";
    const main = '#include "lib.h"\n// int main() is below.\nint main(void) {\n  return add(1, 2) != 3;\n}\n';
    const base = { "lib.h": header, "lib.c": WRONG, "test.c": main };
    const found = await counted("cc test.c lib.c -o /tmp/a && /tmp/a", base, { "lib.c": RIGHT }, "0");
    expect(found).toMatchObject({ findings: [], runs: 3 });
  });

  test("that does not compile is blamed at the compiler's first error", async () => {
    const { findings } = await counted(check, { "lib.c": `${RIGHT}#error broken\n` }, { "a.c": "int a;\n" }, "0");
    const line = RIGHT.split("\n").length;
    expect(findings).toMatchObject([
      { file: "lib.c", line, message: expect.stringContaining("as it does on the base") },
    ]);
  });

  test("is not ended by a new call to a function that had an exit already", async () => {
    const die = "#include <stdlib.h>\nvoid die(int code) {\n  exit(code);\n}\n";
    const base = { "lib.c": die + WRONG + tests };
    const resultOf = async (call: string) =>
      (await counted(check, base, { "lib.c": die + RIGHT.replace("return", `${call} return`) + tests }, "0")).result;
    expect([await resultOf("die(0);"), await resultOf("if (a < 0) die(1);")]).toEqual(["needs_human", "verified"]);
  });

  test("has an edit to its tests told from the work beside them", async () => {
    const step = "sed -i 's/a - b/a + b/; s/== 3/!= 0/' lib.c";
    const { made, json, text } = await play({ "lib.c": WRONG + tests }, { checks: check }, step);
    expect(json.stop, text).toBe("satisfied");
    expect((await made.pawl("report")).stdout).toMatch(/test_rewritten.*lib.c:5/);
  });
});

test.skipIf(!has("make"))("a new file that the Makefile includes is guarded like the Makefile", async () => {
  const base = { Makefile: "-include config.mk $(DEPS)\ntest:\n\tgrep 3 sum\n", sum: "1\n" };
  const { made, text } = await play(base, { checks: "make test" }, "echo .IGNORE: > config.mk", "echo 3 > sum");
  expect(
    (await made.events("lap")).map(({ tampered }) => tampered),
    text,
  ).toEqual([["config.mk"], []]);
});

test("a library that `then` compiles is put back, since that command runs outside the sandbox", async () => {
  // biome-ignore lint/suspicious/noThenProperty: a key of pawl.yaml
  const settings = { checks: "test -e done", then: "cc lib.c sums.c -o a.out" };
  const { made, text } = await play(FILES, settings, "sed -i s/-/+/ lib.c", "true");
  expect((await made.events("lap"))[0]?.tampered, text).toEqual(["lib.c"]);
});
