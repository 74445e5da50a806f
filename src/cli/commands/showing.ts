import type { Add } from "./options.ts";

/** The commands that show runs as pages. */
export function showing(add: Add): void {
  add("report [run]", "the run as Markdown; no agent, no cost", async () => (await import("../report.ts")).report);
}
