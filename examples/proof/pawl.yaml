goal: >-
  Prove the loop in program.smt2 correct. Write its invariant in invariant.smt2, as one SMT-LIB formula over n, r, s and t.

# Z3 is the judge. Each of the three conditions is a test, so the ratchet never gives up one that has been proved.
checks:
  proof: node prove.mjs
scope: [invariant.smt2]
