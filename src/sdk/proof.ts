/** What has to show that a goal was met, beside checks that pass. */
/** The values of `proof`. */
export const PROOFS = ["checks", "tests-first", "tests", "none"] as const;

export type Proof = (typeof PROOFS)[number];
