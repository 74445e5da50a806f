// A prover, a researcher and a critic. They can give each other work; only the checker can end the run.
import { check, type Review, role, type Verdict, workflow } from "pawl";

const prover = role({ name: "prover", brief: "Close the next gap in the proof." });
const researcher = role({ name: "researcher", brief: "The prover is stuck. Write a new approach in APPROACH.md." });
const critic = role({ name: "critic", brief: "Find the weakest step of the proof.", review: true });
const proof = check({ name: "proof", run: "./check-proof.sh" });

export default workflow({ goal: "Prove the theorem.", limits: { dollars: 20 } }, async (run) => {
  let work = run.start;
  let feedback: (Verdict | Review)[] = [];
  for (let flat = 0; ; ) {
    const stuck = flat >= 3;
    const { snapshot } = await run.agent(stuck ? researcher : prover, work, { feedback });
    const verdict = await run.check(proof, snapshot);
    if (verdict.status === "pass") return run.done(verdict);

    const { review } = await run.agent(critic, snapshot);
    const { outcome, better } = await run.keep(snapshot);
    if (outcome === "kept") work = snapshot;
    flat = better || stuck ? 0 : flat + 1;
    feedback = [verdict, review];
  }
});
