import { type Add, collect, withChecks } from "./options.ts";

/** The commands that come before a run, and cost nothing. */
export function preparing(add: Add): void {
  add("init", "write a pawl.yaml for this project, and try it", async () => (await import("../init.ts")).init)
    .option("--recipe [name]", "start from a recipe; with no name, list them")
    .option("--set <name=value>", "answer one of its questions (repeatable)", collect)
    .option("--goal <text>", "what the agent is to do")
    .option("-y, --yes", "ask nothing, and take what the project suggests")
    .option("--force", "replace a pawl.yaml that is there");
  withChecks(
    add(
      "check [file]",
      "judge the files as they are; no agent, no cost",
      async () => (await import("../check.ts")).check,
    ),
  );
  add("graph [file-or-run]", "draw a workflow, or a run's path", async () => (await import("../graph.ts")).graph)
    .option("--mermaid", "print a Mermaid flowchart")
    .option("--json", "print the nodes, the edges and the path");
  withChecks(
    add(
      "audit [file]",
      "try the usual shortcuts on the checks; no agent, no cost",
      async () => (await import("../audit.ts")).audit,
    ),
  );
  add("doctor", "say what is missing, and how to get it", async () => (await import("../doctor.ts")).doctor)
    .option("--live", "also make one tiny real call with each agent")
    .option("--sandbox <kind>", "bubblewrap, srt or none");
  add("demo", "run a sample project with a scripted agent", async () => (await import("../demo.ts")).demo);
  add(
    "plan [file]",
    "list the units that a run would have; no agent, no cost",
    async () => (await import("../plan.ts")).plan,
  )
    .option("--tasks <file>", "a task file, or github:LABEL")
    .option("--json", "print JSON");
  add("schema", "print the JSON Schema of pawl.yaml, for editors", async () => (await import("../schema.ts")).schema);
  add(
    "completion <shell>",
    "print a completion script for bash, zsh or fish",
    async () => (await import("../completion.ts")).completion,
  );
  add("complete [words...]", "", async () => (await import("../completion.ts")).complete);
}
