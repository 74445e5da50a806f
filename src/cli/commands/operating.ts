import { Option } from "commander";
import { type Add, collect, withRunSettings } from "./options.ts";

/** The commands for long-running use: schedules, workers and freeing disk. */
export function operating(add: Add): void {
  withRunSettings(
    add("schedule <cron> [file]", "run a workflow again and again", () => import("../schedule.ts"))
      .option("--tz <zone>", "such as Europe/Paris (default: this machine's)")
      .option("--daily-dollars <n>", "over all its runs in any 24 hours, or none", "25")
      .option("--engine <name>", "local (the default), or temporal for a Temporal Schedule and workers")
      .option("--once", "tick now, and exit")
      .addOption(new Option("--unit <system>", "print a service that keeps it alive").choices(["systemd", "launchd"]))
      .option("--goal <text>", "what the agent is to do")
      .option("--check <command>", "passes by exiting 0 (repeatable)", collect)
      .option("--tasks <file>", "a task file, or github:LABEL"),
  );
  add("gc", "free disk; it never takes a live run or an unmerged result", () => import("../gc.ts"))
    .option("--older-than <duration>", "how long a merged run is kept", "30d")
    .option("--max-disk <size>", "take younger ones too, until all fit (default: $PAWL_MAX_DISK)")
    .option("--discard <run>", "remove this run and leave its branch (repeatable)", collect)
    .option("--dry-run", "only say what would go")
    .option("--json", "print one JSON object");
}
