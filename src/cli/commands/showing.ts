import { type Add, collect } from "./options.ts";

/** The commands that show runs as pages. */
export function showing(add: Add): void {
  add("ui [run]", "see and steer every run in a browser", () => import("../ui.ts"))
    .option("--port <n>", "default 7295, or any that is free")
    .option("--host <address>", "default 127.0.0.1; 0.0.0.0 lets a phone on your network in")
    .option("--allow-host <name>", "a name that it is reached by, as behind a tunnel (repeatable)", collect)
    .option("--json", "print the link and the token as one JSON object");
  add("report [run]", "the run as Markdown; no agent, no cost", () => import("../report.ts"))
    .option("--html", "as one page with its charts, to share")
    .option("-o, --out <file>", "write it to a file");
}
