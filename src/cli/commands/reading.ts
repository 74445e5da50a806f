import type { Add } from "./options.ts";

/** The commands that print what a run did. */
export function reading(add: Add): void {
  add("status [run]", "how a run stands", () => import("../status.ts")).option("--json", "print one JSON object");
  add("list", "this repository's runs", () => import("../status.ts"))
    .option("--all", "of every repository")
    .option("--json", "print a JSON array");
  add("watch [run]", "a live dashboard in the terminal", () => import("../watch.ts"));
  add("log [run]", "what happened", () => import("../log.ts"))
    .option("-f, --follow", "until the run stops")
    .option("--json", "print one event a line");
  add(
    "show [run-and-step...]",
    "one step's or lap's input and output; with none, the steps",
    () => import("../show.ts"),
  ).option("--json", "print its events");
  add("diff [run]", "what the run has changed", () => import("../diff.ts"))
    .option("--lap <n>", "only what that lap tried, kept or not")
    .option("--commit <id>", "up to that snapshot")
    .option("--ignored-work", "the work that the agent wrote where git ignores it, as a patch")
    .option("--ignored <path>", "all that it wrote under that ignored path, a build's output too")
    .option("--stat", "only the files");
  add("experiments [run]", "each attempt, with its parent, its idea and its scores", () => import("../experiments.ts"))
    .option("--csv", "print a table for a spreadsheet")
    .option("--json", "print one JSON object");
  add("notes [run]", "the notes that its sessions keep", () => import("../report.ts")).option(
    "--lap <n>",
    "as it stood after that lap",
  );
  add("constraints", "what runs have learned about this project, and the file to edit", () => import("../plan.ts"));
}
