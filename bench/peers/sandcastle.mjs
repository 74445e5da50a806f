// A job (see contenders.mjs) under sandcastle. Exits 0 if it ends as done, and 4 if it runs out of laps.
import { createSandbox, run } from "@ai-hero/sandcastle";
import { bwrap } from "@ai-hero/sandcastle/sandboxes/bwrap";
import { noSandbox } from "@ai-hero/sandcastle/sandboxes/no-sandbox";

const job = JSON.parse(process.argv[2]);
const sandbox = job.sandboxed
  ? bwrap({ mounts: job.shared.map((path) => ({ hostPath: path, sandboxPath: path })) })
  : noSandbox();

const session = {
  prompt: "Go on.",
  idleTimeoutSeconds: job.silence,
  agent: {
    name: "scripted",
    env: {},
    captureSessions: false,
    // sandcastle collects the commits that an agent makes, so this one commits.
    buildPrintCommand: ({ prompt }) => ({ command: `${job.agent}; ${job.commit}`, stdin: prompt }),
    parseStreamLine: (text) => [{ type: "text", text }],
  },
};

/** The loop that sandcastle has built in, which ends on the agent's completion signal. */
async function iterate() {
  const branchStrategy = { type: "branch", branch: job.name };
  const { completionSignal } = await run({ ...session, sandbox, branchStrategy, maxIterations: job.laps });
  return completionSignal !== undefined;
}

/** The way to verify that its manual shows, `exec` after `run` in one sandbox, in a loop of ours. */
async function verify() {
  const box = await createSandbox({ branch: job.name, sandbox });
  try {
    for (let lap = 0; lap < job.laps; lap++) {
      await box.run(session).catch((error) => console.error(error.message));
      const { exitCode } = await box.exec(job.check);
      console.log(`lap ${Date.now()}`);
      if (exitCode === 0) return true;
    }
    return false;
  } finally {
    await box.close();
  }
}

process.exitCode = (await (job.verified ? verify() : iterate())) ? 0 : 4;
