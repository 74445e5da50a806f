import { useEffect, useState } from "preact/hooks";
import { count, dollars, inert } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { Listing } from "../../../view/listing.ts";
import type { RunSummary } from "../../overview.ts";
import { useResource } from "../api.ts";
import { useNow } from "../hooks.ts";
import { Badge, Empty, Loaded, Mark, Section } from "../parts/basics.tsx";
import { href } from "../route.ts";
import { ago, folderOf, labelOf } from "../words.ts";

const GROUPS = { needs_human: "Needs you", running: "Running", other: "Stopped short", satisfied: "Satisfied" };
const AT_ONCE = 25;

const groupOf = ({ phase }: RunSummary): string => (phase in GROUPS ? phase : "other");

export function RunsPage() {
  const listing = useResource<Listing<RunSummary>>("/runs");
  const waiting = listing.data?.runs.filter(({ phase }) => phase === "needs_human").length;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}Runs · pawl`;
  }, [waiting]);
  return <Loaded from={listing}>{(data) => <Runs {...data} />}</Loaded>;
}

function Runs({ runs, unreadable }: Listing<RunSummary>) {
  const [filter, setFilter] = useState("");
  if (runs.length + unreadable.length === 0)
    return (
      <Empty title="No runs yet">
        Start one in a git repository, and it appears here as it works.
        <code class="command">pawl "Make the tests pass" --check "npm test"</code>
      </Empty>
    );
  const shown = runs.filter(({ run, title, root, phase }) =>
    `${run} ${title} ${folderOf(root)} ${labelOf(phase)}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const having = (phase: string): number => runs.filter((run) => run.phase === phase).length;
  const waiting = having("needs_human");
  return (
    <>
      <div class="page-head">
        <div>
          <h1>
            {waiting
              ? `${count(waiting, "run")} ${waiting === 1 ? "needs" : "need"} you`
              : "Nothing is waiting for you"}
          </h1>
          <p class="facts">
            <span>{count(runs.length, "run")}</span>
            <span>{having("running")} running</span>
            <span>{dollars(runs.reduce((sum, { spent }) => sum + spent.dollars, 0))} in all</span>
          </p>
        </div>
        <input
          type="search"
          placeholder="Filter runs"
          aria-label="Filter runs"
          data-key="/"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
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
  const [most, setMost] = useState(AT_ONCE);
  const now = useNow(30_000);
  if (runs.length === 0) return null;
  return (
    <Section title={title} aside={<span class="count">{runs.length}</span>}>
      <div class="list">
        {runs.slice(0, most).map((run) => (
          <Row key={run.run} run={run} now={now} />
        ))}
        {runs.length > most && (
          <button type="button" class="row more" onClick={() => setMost(most + 4 * AT_ONCE)}>
            Show more
          </button>
        )}
      </div>
    </Section>
  );
}

function Row({
  run: { run, phase, title, root, line, spent, estimated, updated, checks, units },
  now,
}: {
  run: RunSummary;
  now: number;
}) {
  return (
    <a class="row run" href={href(run)}>
      <span class="what">
        <strong class="clip">{inert(title)}</strong>
        <span class="facts clip">
          <span>{folderOf(root)}</span>
          <span>{run}</span>
          {phase !== "satisfied" && line && <span>{inert(line)}</span>}
        </span>
      </span>
      <span class="state">
        <Badge status={phase} />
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
