import { endOfDefinitions, traceOf } from "../define.ts";
import { DEFAULT_LIMITS } from "../limits.ts";
import { withOpening } from "../opening.ts";
import type { Beginning, Delivery, Program, World } from "../protocol.ts";
import type { Run, Workflow } from "../run.ts";
import { Channel } from "./channel.ts";
import { askOpenQuestions } from "./people.ts";
import { Scope } from "./scope.ts";
import { runIn } from "./scoped-run.ts";

/** Wraps a workflow as the program that an engine drives. */
export function programOf(workflow: Workflow, world: World): Program {
  if (workflow?.kind !== "workflow") {
    throw new TypeError("the file must have a default export: export default workflow(async (run) => { ... })");
  }
  endOfDefinitions();
  let channel: Channel | undefined;
  return {
    declare(args) {
      const declared = workflow.declare(JSON.parse(args));
      // pawl.yaml and a graph say all that they need by themselves.
      return JSON.stringify(declared.drawing ? declared : withOpening(declared, unansweredRun(world), workflow.body));
    },
    traceOf,
    begin(port, text) {
      const beginning = JSON.parse(text) as Beginning;
      channel = new Channel(port, world, beginning);
      const scope = new Scope(channel);
      const run = async (): Promise<void> => {
        await workflow.body(runIn(scope), beginning.args);
        await askOpenQuestions(scope);
      };
      run().then(
        () => port.end(),
        (error: unknown) => port.end(error ?? new Error("the workflow threw nothing but undefined")),
      );
    },
    deliver: (delivery) => channel?.deliver(JSON.parse(delivery) as Delivery),
  };
}

function unansweredRun(world: World): Run {
  const port = { call() {}, boundary: () => false, end() {} };
  const beginning = { run: "", start: { commit: "", tree: "" }, limits: DEFAULT_LIMITS, args: undefined };
  return runIn(new Scope(new Channel(port, world, beginning)));
}
