import { type Add, collect, withChecks } from "./options.ts";

/** The commands that come before a run, and cost nothing. */
export function preparing(add: Add): void {
  add("init", "write a pawl.yaml for this project, and try it", () => import("../init.ts"))
    .option("--recipe [name]", "start from a recipe; with no name, list them")
    .option("--set <name=value>", "answer one of its questions (repeatable)", collect)
    .option("--goal <text>", "what the agent is to do")
    .option("-y, --yes", "ask nothing, and take what the project suggests")
    .option("--compare", "also run the checks in your checkout, with no sandbox, and compare")
    .option("--force", "replace a pawl.yaml that is there");
  withChecks(add("check [file]", "judge the files as they are; no agent, no cost", () => import("../check.ts")));
  withChecks(
    add(
      "verify [ref]",
      "judge a branch, a commit or a pull request against its base; no agent, no cost",
      () => import("../verify.ts"),
    ),
  )
    .option("--base <ref>", "compare with the merge base with this, and not with the default branch")
    .option(
      "--budget <duration>",
      "time for finding hunks that no test notices; 1m by default. With 0, no suite is run more than four times",
    )
    .option("--markdown", "print Markdown; with --json, as its field `markdown`")
    .option("--sarif <file>", "also write the findings as SARIF")
    .option("--show <file:line>", "print the edit and the output behind a finding");
  add("graph [file-or-run]", "draw a workflow, or a run's path", () => import("../graph.ts"))
    .option("--mermaid", "print a Mermaid flowchart")
    .option("--json", "print the nodes, the edges and the path");
  withChecks(
    add("audit [file]", "try the usual shortcuts on the checks; no agent, no cost", () => import("../audit.ts")),
  );
  add("doctor", "say what is missing, and how to get it", () => import("../doctor.ts"))
    .option("--live", "have the agent log in, run a command, edit a file and reach the registry, for a few cents")
    .option("--bundle [file]", "write what a bug report needs, with secrets hidden")
    .option("--compare", "run the project's checks with and without the sandbox, and compare")
    .option("--sandbox <kind>", "bubblewrap, srt or none");
  add("skill", "teach Claude Code, Codex and the others to hand a chat's plan to pawl", () => import("../skill.ts"))
    .option("--project", "for this repository, and not for your account")
    .option("--remove", "take it out again")
    .option("--force", "even if you have edited it");
  add("demo", "run a sample project with a scripted agent", () => import("../demo.ts"));
  add("plan [file]", "list the units that a run would have; no agent, no cost", () => import("../plan.ts"))
    .option("--tasks <file>", "a task file, or github:LABEL")
    .option("--json", "print JSON");
  add("schema", "print the JSON Schema of pawl.yaml, for editors", () => import("../schema.ts"));
  add("completion <shell>", "print a completion script for bash, zsh or fish", () => import("../completion.ts"));
  add("complete [words...]", "", () => import("../completion.ts"));
}
