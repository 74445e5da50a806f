import { Home } from "../engine/home.ts";
import { runsIn } from "../engine/moved-project.ts";
import type { StoredRun } from "../engine/stored-run.ts";
import { formatDuration } from "../sdk/duration.ts";
import { inert, oneLine } from "../sdk/words.ts";
import { EventFormatter } from "../ui/view/event-formatter.ts";
import { look } from "../ui/view/follow.ts";
import { readEach } from "../ui/view/listing.ts";
import type { RunState } from "../ui/view/state.ts";
import { phaseOf, statusOf } from "../ui/view/status.ts";
import { findRun, openRun, repositoryHere } from "./find-run.ts";
import { painter, print, printJson } from "./terminal.ts";

function read(run: StoredRun): { state: RunState; live: boolean; narrator: EventFormatter } {
  try {
    const { state, live } = look(run);
    return { state, live, narrator: new EventFormatter(state, painter(process.stdout)) };
  } finally {
    run.close();
  }
}

export async function status(name: string | undefined, { json }: { json?: boolean }): Promise<number> {
  const { state, live, narrator } = read(await findRun(name));
  const { run, branch, goal, verdicts, detail, next } = statusOf(state, live);
  if (json) printJson(statusOf(state, live));
  else {
    const now = live ? [...state.activities.values()].map((activity) => narrator.activity(activity, Date.now())) : [];
    print([
      narrator.row("run", `${run}, on branch ${branch}`),
      ...(goal ? [narrator.row("goal", oneLine(goal, 200))] : []),
      ...narrator.verdicts("best", verdicts),
      ...(state.reflection ? narrator.reflection(state.reflection) : []),
      ...state.ledger.requests.open.flatMap((request) => narrator.request(request)),
      ...(state.stop ? [] : [...narrator.units(live, true), ...narrator.evidence()]),
      ...now,
      ...(state.stop
        ? narrator.ending({ allUnits: true })
        : [`${detail}, after ${narrator.total(live)}.`, ...(next ? [narrator.row("next", next)] : [])]),
    ]);
  }
  return 0;
}

export async function list({ all, json }: { all?: boolean; json?: boolean }): Promise<number> {
  const home = new Home(process.env);
  const names = all ? home.allRuns() : await runsIn(home, await repositoryHere());
  const { runs, unreadable } = await readEach(home, names, async (name) => read(await openRun(home, name)));
  runs.sort((a, b) => b.state.started.time - a.state.started.time);
  if (json) printJson(runs.map(({ state, live }) => statusOf(state, live)));
  else if (names.length === 0) print('No runs yet. Start one: pawl "GOAL" --check "COMMAND"');
  else {
    const rows = runs.map(({ state, live, narrator }) => [
      state.started.run,
      phaseOf(state, live),
      narrator.total(live),
      `${formatDuration(Math.round((Date.now() - state.started.time) / 1000) * 1000)} ago`,
      oneLine(inert(state.ledger.settings.goal ?? state.started.origin.file ?? ""), 50),
    ]);
    const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
    print(
      rows.map((row) =>
        row
          .map((cell, column) => cell.padEnd(width(column)))
          .join("  ")
          .trimEnd(),
      ),
    );
  }
  for (const { run, why } of unreadable) print(inert(`pawl: ${run} cannot be read: ${why}`), process.stderr);
  return 0;
}
