import { type Add, collect, withLimits, withSettings } from "./options.ts";

const PROOF = "checks, tests-first, tests or none (default: tests-first if the checks pass at the start)";
const FOLLOW = "open a pull request, and then stay with it as `pawl follow` does";

/** The commands that drive runs. */
export function running(add: Add): void {
  withSettings(
    add("run [file]", "start a run from pawl.yaml, a workflow file or flags", () => import("../run.ts"))
      .option("--goal <text>", "what the agent is to do")
      .option("--check <command>", "passes by exiting 0 (repeatable; default: the project's own)", collect)
      .option("--dry-run", "only show the agent, the limits and how the checks stand; no cost")
      .option("--proof <kind>", PROOF)
      .option("--tasks <file>", "a plan or a list of tasks, or github:LABEL; each task is a unit")
      .option("--issue <number-or-url>", "take the goal from an issue, and open a pull request that closes it")
      .option("--follow", FOLLOW)
      .option("--parallel <n>", "how many units, or candidates for a score, run at once")
      .option("--from <run>", "start on that run's best, with its notes; RUN@3 is its best after lap 3")
      .option("--engine <name>", "local (the default), or temporal to run it on `pawl worker`s"),
  );
  withSettings(
    add("resume [run]", "continue a stopped or crashed run; limits are new totals", () => import("../resume.ts")),
  )
    .option("--follow", "then stay with its pull request, as `pawl follow` does")
    .option(
      "--reload",
      "take from the file again: limits (roles' too), prices, agent, mcp, sandbox, protect, scope, setup, services, reflect, curator and notify",
    );
  withSettings(
    add(
      "revise <run-and-feedback...>",
      "ask for changes to a run's result; one merge then takes all of the work",
      () => import("../revise.ts"),
    ).option("--proof <kind>", "checks, tests-first, tests or none (the default)"),
  );
  withLimits(
    add(
      "follow [run]",
      "answer its pull request's CI, reviews and conflicts; limits are new totals",
      () => import("../follow.ts"),
    ),
  )
    .option("--every <duration>", "how often to look; default 1m")
    .option("--once", "do what is due now, and do not wait")
    .option("--detach", "follow in the background")
    .option("--stop", "end the process that follows it")
    .option("--json", "print one JSON object; progress goes to stderr");
  add("explain [run]", "a model's retrospective of what was built, and why", () => import("../explain.ts"))
    .option("--again", "ask again, although the result has an explanation")
    .option("--agent <name>", "default: the run's")
    .option("--agent-command <command>", "any program as the agent")
    .option("--model <model>", "the agent's model")
    .option("--max-dollars <n>", "for this session; default 5");
  withSettings(
    add(
      "rebuild [run]",
      "build it again from only the goal and the explanation, and compare",
      () => import("../explain.ts"),
    ),
  );
  add("worker", "do the work of runs that were started with --engine temporal", () => import("../worker.ts"))
    .option("--allow-read <path>", "a folder that a run's sandbox.read may name (repeatable)", collect)
    .option("--allow-write <path>", "a folder that a run's sandbox.write may name (repeatable)", collect)
    .option("--allow-unconfined", "allow `sandbox: none`, and probes")
    .option("--sessions <n>", "how many run here at once; default 4");
}
