// A job (see contenders.mjs) under LangGraph. Exits 0 if it ends as done, and 4 if it runs out of laps.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const job = JSON.parse(process.argv[2]);

async function succeeds(command, signal) {
  const [code] = await once(spawn("sh", ["-c", command], { signal, stdio: "ignore" }), "exit");
  return code === 0;
}

async function agent({ laps }, { signal }) {
  // With `exec`, the signal of a timeout reaches the agent and not just a shell above it.
  await succeeds(`exec ${job.agent}`, signal);
  return { laps: laps + 1 };
}

async function check(_, { signal }) {
  const passed = await succeeds(`${job.commit}; ${job.check}`, signal);
  console.log(`lap ${Date.now()}`);
  return { passed };
}

const graph = new StateGraph(Annotation.Root({ laps: Annotation(), passed: Annotation() }))
  .addNode("agent", agent, { timeout: { idleTimeout: job.silence * 1000 }, retryPolicy: { maxAttempts: 3 } })
  .addNode("check", check)
  .addEdge(START, "agent")
  .addEdge("agent", "check")
  .addConditionalEdges("check", ({ passed, laps }) => (passed || laps >= job.laps ? END : "agent"))
  .compile({ checkpointer: SqliteSaver.fromConnString(join(homedir(), "checkpoints.db")) });

const { passed } = await graph.invoke(job.resume ? null : { laps: 0 }, {
  configurable: { thread_id: job.name },
  durability: "sync",
  recursionLimit: 2 * job.laps + 1,
});
process.exitCode = passed ? 0 : 4;
