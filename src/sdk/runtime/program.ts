import { endOfDefinitions, traceOf } from "../define.ts";
import type { Beginning, Delivery, Program, World } from "../protocol.ts";
import { withNeeds } from "../rehearsal.ts";
import type { Workflow } from "../run.ts";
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
    async declare(args, settle) {
      const declared = workflow.declare(JSON.parse(args));
      // pawl.yaml and a graph say all that they need by themselves.
      return JSON.stringify(declared.drawing ? declared : await withNeeds(declared, workflow.body, settle));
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
