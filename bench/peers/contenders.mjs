// How each tool is given a job, and where it leaves the result. A job has:
//   name            unique in its repository
//   agent, check    shell commands
//   score           for a check that is a score with a target, the same check in pawl's terms
//   laps, silence   the most laps, and the seconds for which an agent may print nothing
//   shared          folders outside the repository that the agent may write
//   resume          whether it goes on after a crash
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CLI } from "../stage.mjs";

export const COMMIT = "git add -A; git commit -qm lap";

export const pawl = {
  title: "pawl",
  argv({ cwd }, { agent, check, score, laps, silence, shared, resume }) {
    const config = {
      goal: "Go on.",
      agent: { command: agent },
      checks: { check: score ?? check },
      limits: { laps, plateau: "none", silence: `${silence}s` },
      sandbox: { write: shared },
    };
    writeFileSync(join(cwd, "pawl.yaml"), JSON.stringify(config));
    return [CLI, resume ? "resume" : "run"];
  },
  branch: ({ cli }) => JSON.parse(cli("status", "--json").stdout).branch,
  lapTimes: ({ cli }) =>
    cli("log", "--json")
      .stdout.trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter(({ type }) => type === "lap")
      .map(({ time }) => time),
};

/** The times in lines of `lap MILLISECONDS`. */
export const printedTimes = (stdout) => [...stdout.matchAll(/^lap (\d+)$/gm)].map(([, time]) => Number(time));

const peer = (title, runner, options) => ({
  title,
  argv: (_, job) => [
    fileURLToPath(new URL(runner, import.meta.url)),
    JSON.stringify({ ...job, ...options, commit: COMMIT }),
  ],
  branch: (_, job) => job.name,
  lapTimes: (_, stdout) => printedTimes(stdout),
});

export const sandcastleRun = peer("sandcastle, run()", "sandcastle.mjs", { sandboxed: true });
export const sandcastle = peer("sandcastle, exec()", "sandcastle.mjs", { sandboxed: true, verified: true });
export const sandcastleBare = peer("sandcastle, noSandbox", "sandcastle.mjs", { verified: true });
export const langgraph = { ...peer("LangGraph", "langgraph.mjs"), branch: () => "HEAD" };
