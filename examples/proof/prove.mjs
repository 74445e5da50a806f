// Asks Z3 whether the invariant holds at first, is kept by the loop, and gives the result. It prints TAP.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const CONDITIONS = {
  "it holds at first": "(=> (>= n 0) (invariant n 0 1 1))",
  "the loop keeps it": "(=> (and (invariant n r s t) guard) (invariant n (+ r 1) (+ s t 2) (+ t 2)))",
  "it gives the result": "(=> (and (invariant n r s t) (not guard)) wanted)",
};

/** Otherwise the file could close the definition, and go on to assert false. */
function isOneFormula(text) {
  let depth = 0;
  for (const char of text) {
    depth += { "(": 1, ")": -1 }[char] ?? 0;
    if (depth < 0) return false;
  }
  return depth === 0 && /^[\w\s()+*<>=-]+$/.test(text);
}

const formula = readFileSync("invariant.smt2", "utf8").replace(/;.*/g, "");
// It comes first, so that it can speak only of its own arguments. With `guard` and `wanted` it could beg the question.
const definitions = `(define-fun invariant ((n Int) (r Int) (s Int) (t Int)) Bool ${formula})
${readFileSync("program.smt2", "utf8")}`;

function refute(condition) {
  if (!isOneFormula(formula)) return "invariant.smt2 has to be one formula";
  const input = `${definitions}\n(assert (not ${condition}))\n(check-sat)\n(get-value (n r s t))`;
  const { stdout, error } = spawnSync("z3", ["-in", "-T:20"], { input, encoding: "utf8" });
  if (error) throw error;
  return stdout.startsWith("unsat\n") ? undefined : `Z3 says: ${stdout.replace(/\s+/g, " ")}`;
}

for (const [index, [name, condition]] of Object.entries(CONDITIONS).entries()) {
  const objection = refute(condition);
  console.log(objection ? `not ok ${index + 1} - ${name}\n# ${objection}` : `ok ${index + 1} - ${name}`);
  if (objection) process.exitCode = 1;
}
console.log("1..3");
