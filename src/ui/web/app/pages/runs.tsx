import { useEffect } from "preact/hooks";
import { count, dollars, inert } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { Listing } from "../../../view/listing.ts";
import type { RunSummary } from "../../overview.ts";
import { useResource } from "../api.ts";
import { useNow } from "../hooks.ts";
import { Badge, Empty, Loaded, Mark, Search, Section } from "../parts/basics.tsx";
import { href, route, withOptions } from "../route.ts";
import { useStore } from "../store.ts";
import { ago, folderOf, labelOf, statusOfRun } from "../words.ts";

const GROUPS = {
  needs_human: "Needs you",
  running: "Running",
  other: "Stopped short",
  satisfied: "Satisfied",
  merged: "Merged or revised",
};
const AT_ONCE = 25;

function groupOf(run: RunSummary): string {
  const status = statusOfRun(run);
  return ["partly_merged", "revised"].includes(status) ? "merged" : status in GROUPS ? status : "other";
}

export function RunsPage() {
  const listing = useResource<Listing<RunSummary>>("/runs");
  const waiting = listing.data?.runs.filter((run) => groupOf(run) === "needs_human").length;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}Runs · pawl`;
  }, [waiting]);
  return <Loaded from={listing}>{(data) => <Runs {...data} />}</Loaded>;
}

function Runs({ runs, unreadable }: Listing<RunSummary>) {
  const { search: filter = "" } = useStore(route).options;
  if (runs.length + unreadable.length === 0)
    return (
      <Empty title="No runs yet">
        Start one in a git repository, and it appears here as it works.
        <code class="command">pawl "Make the tests pass" --check "npm test"</code>
      </Empty>
    );
  const shown = runs.filter((one) =>
    `${one.run} ${one.title} ${folderOf(one.root)} ${labelOf(statusOfRun(one))}`
      .toLowerCase()
      .includes(filter.toLowerCase()),
  );
  const having = (group: string): number => runs.filter((run) => groupOf(run) === group).length;
  const [waiting, stopped] = [having("needs_human"), having("other") + unreadable.length];
  const headline = [
    waiting > 0 && `${count(waiting, "run")} ${waiting === 1 ? "needs" : "need"} you`,
    stopped > 0 && `${count(stopped, "run")} stopped short`,
  ].filter(Boolean);
  const ready = having("satisfied") > 0 && `${count(having("satisfied"), "run")} satisfied`;
  return (
    <>
      <div class="page-head">
        <div>
          <h1>{headline.join(", and ") || ready || "Nothing is waiting for you"}</h1>
          <p class="facts">
            <span>{count(runs.length, "run")}</span>
            <span>{having("running")} running</span>
            <span>{dollars(runs.reduce((sum, { spent }) => sum + spent.dollars, 0))} in all</span>
          </p>
        </div>
        <Search label="Filter runs" />
      </div>
      {Object.entries(GROUPS).map(([group, title]) => (
        <Group key={group} title={title} runs={shown.filter((run) => groupOf(run) === group)} />
      ))}
      {shown.length === 0 && filter && <Empty title="No run matches">Try a goal, a name or a project.</Empty>}
      {unreadable.length > 0 && (
        <Section title="Cannot be read">
          <div class="list">
            {unreadable.map(({ run, why }) => (
              <p key={run} class="row">
                <Mark status="error" />
                <span class="name">{run}</span>
                <span class="soft">{inert(why)}</span>
              </p>
            ))}
          </div>
        </Section>
      )}
    </>
  );
}

function Group({ title, runs }: { title: string; runs: RunSummary[] }) {
  const most = Number(route.value.options.most) || AT_ONCE;
  const now = useNow(30_000);
  if (runs.length === 0) return null;
  return (
    <Section title={title} aside={<span class="count">{runs.length}</span>}>
      <div class="list">
        {runs.slice(0, most).map((run) => (
          <Row key={run.run} run={run} now={now} />
        ))}
        {runs.length > most && (
          <button
            type="button"
            class="row more"
            onClick={() => location.replace(withOptions({ most: most + 4 * AT_ONCE }))}
          >
            Show more
          </button>
        )}
      </div>
    </Section>
  );
}

function Row({ run: summary, now }: { run: RunSummary; now: number }) {
  const { run, phase, title, root, line, spent, estimated, updated, checks, units, revisedBy } = summary;
  return (
    <a class="row run" href={href(run)}>
      <span class="what">
        <strong class="clip">{inert(title)}</strong>
        <span class="facts clip">
          <span>{folderOf(root)}</span>
          <span>{run}</span>
          {revisedBy ? (
            <span>revised by {revisedBy}</span>
          ) : (
            phase !== "satisfied" && line && <span>{inert(line)}</span>
          )}
        </span>
      </span>
      <span class="state">
        <Badge status={statusOfRun(summary)} />
      </span>
      <span class="number result soft">
        {units
          ? `${figure(units.done ?? 0)}/${figure(units.total)} units`
          : checks.total > 0 && `${checks.passing}/${checks.total} checks`}
      </span>
      <span class="number cost">
        {estimated && "~"}
        {dollars(spent.dollars)}
      </span>
      <time class="number when soft" title={new Date(updated).toLocaleString()}>
        {ago(updated, now)}
      </time>
    </a>
  );
}
