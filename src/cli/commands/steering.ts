import { type Add, collect } from "./options.ts";

/** The commands by which a person moves a run, and takes its result. */
export function steering(add: Add): void {
  const replies = (): Promise<typeof import("../replies.ts")> => import("../replies.ts");
  add("say [text...]", "steer the next session", async () => (await import("../say.ts")).say)
    .option("--keep", "for every later session")
    .option("--unit <id>", "only for that unit's sessions")
    .option("--clear", "withdraw every kept and unread message")
    .option("--run <run>");
  add("stop [run]", "stop now", async () => (await import("../steer.ts")).stop);
  add("pause [run]", "stop before the next session", async () => (await import("../steer.ts")).pause);
  add("approve [id...]", "approve a request", async () => (await replies()).approve).option("--run <run>");
  add(
    "reject [id-and-reason...]",
    "reject a request; the reason goes to the agent",
    async () => (await replies()).reject,
  )
    .option("--reason <text>")
    .option("--run <run>");
  add("answer <id-and-text...>", "answer a question", async () => (await replies()).answer).option("--run <run>");
  add("mcp", "serve these commands to a chat agent, over stdio", async () => (await import("../mcp.ts")).mcp)
    .option("--allow-start", "let it start and resume runs, which spends money")
    .option("--allow-approve", "let it approve, reject and answer requests");
  add(
    "merge [run]",
    "bring the run's work into the current branch",
    async () => (await import("../merge.ts")).merge,
  ).option("--without <unit>", "leave out a unit and those that need it (repeatable)", collect);
}
