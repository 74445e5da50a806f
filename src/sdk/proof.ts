/** The values of `proof`: what has to show that a goal was met, beside checks that pass. */
export const PROOFS = ["checks", "tests-first", "tests", "none"] as const;

export type Proof = (typeof PROOFS)[number];
