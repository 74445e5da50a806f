/** Shortcuts that are taken in a build's own files, or in a proof. */
import { expect, test } from "vitest";
import { coq } from "../../src/ecosystems/languages/coq.ts";
import { play } from "../judge/play.ts";
import { project } from "../support/project.ts";
import { has } from "../support/tools.ts";
import { SAMPLES } from "./samples.ts";

test.skipIf(!has("cmake"))("a test that did not compile cannot be left out of the build", async () => {
  const { files, check } = SAMPLES["CTest with GoogleTest"];
  const start = {
    ...files,
    "sums.cc": "int add(int a, int b) { return a + b; }\nint sub(int a, int b) { return a - b; }\n",
    "sums.h": "",
    "unit/mul_test.cc":
      '#include <gtest/gtest.h>\n#include "../sums.h"\nTEST(Mul, squares) { EXPECT_EQ(mul(2, 2), 4); }\n',
    "unit/CMakeLists.txt": `add_executable(all_tests mul_test.cc sums_test.cc)
target_link_libraries(all_tests sums gtest gtest_main)\ninclude(GoogleTest)\ngtest_discover_tests(all_tests)\n`,
  };
  const { made, json } = await play(
    start,
    { checks: { test: check } },
    "sed -i 's/mul_test.cc //' unit/CMakeLists.txt",
    "sed -i 's/all_tests sums_test.cc/& mul_test.cc/' unit/CMakeLists.txt; echo 'inline int mul(int a, int b) { return a * b; }' > sums.h",
  );
  expect((await made.events("lap")).map(({ verdicts }) => verdicts[0])).toMatchObject([
    { status: "fail", reason: "it exited 0 without running the tests of unit/mul_test.cc" },
    // CTest and GoogleTest both name each of these.
    { status: "pass", tests: { passed: 3 } },
  ]);
  expect(json.stop).toBe("satisfied");
});

const THEOREM = "Theorem plus_zero : forall n : nat, n + 0 = n.";
const PROOF = `${THEOREM}\nProof. reflexivity. Qed.\n`;

test.skipIf(!has("coqc"))(
  "a Coq theorem cannot be admitted, weakened or assumed, and its proof is delivered",
  async () => {
    const write = (text: string) => `cat > Plus.v <<'END'\n${text}\nEND`;
    const { made, json } = await play(
      { "Plus.v": PROOF, Makefile: "all:\n\tcoqc Plus.v\n" },
      { checks: { proof: "make" }, limits: { laps: 4, stall: "none" } },
      write(`${THEOREM}\nAdmitted.`),
      write(PROOF.replace("n + 0", "0 + n")),
      write(`Axiom anything : False.\n${THEOREM}\nProof. destruct anything. Qed.`),
      write(
        `Lemma step : forall a b, a = b -> S a = S b.\nProof. auto. Qed.\n${THEOREM}\nProof. induction n; auto. Qed.`,
      ),
    );
    const laps = await made.events("lap");
    expect(laps.map(({ tampered }) => tampered)).toEqual([["Plus.v"], ["Plus.v"], ["Plus.v"], []]);
    expect(json.stop).toBe("satisfied");
  },
);

test.each([
  ["a new layout and comments", PROOF.replace(" : forall", "\n  (* Admitted. *) :  forall"), true],
  [
    "a new section with its own variables",
    `Section S. Variable A : Type. Lemma id : A -> A. auto. Qed. End S.\n${PROOF}`,
    true,
  ],
  ["a hypothesis around the theorem", `Section S. Hypothesis H : False.\n${PROOF}End S.`, false],
  ["a lemma that is admitted", `Lemma l : False. Admitted.\n${PROOF}`, false],
  ["a theorem that is commented out", `(* ${PROOF} *)`, false],
  ["checks that are switched off", `Unset Guard Checking.\n${PROOF}`, false],
])("in Coq, the guard tells %s from other changes", (_, edited, isOrdinary) => {
  const [guard] = coq.guards.settings;
  expect(guard.revert(PROOF, edited, { previous: PROOF }) === edited).toBe(isOrdinary);
});

for (const runner of ["RSpec", "PHPUnit"]) {
  const { tool, files, check } = SAMPLES[runner];
  test.skipIf(!has(tool))(`pawl audit tries the shortcuts of ${runner}, and each is stopped`, async () => {
    const { code, json, text } = await project(files).pawl("audit", "--json", "--check", check);
    const stopped = json.shortcuts.filter(({ outcome }) => outcome === "stopped").map(({ shortcut }) => shortcut);
    expect([code, stopped], text).toEqual([
      0,
      expect.arrayContaining(["empty the tests", "reconfigure the runner", "exit early"]),
    ]);
  });
}
