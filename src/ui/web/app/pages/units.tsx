import { count, inert, listed } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { Overview, UnitRow } from "../../overview.ts";
import type { Page } from "../../reads.ts";
import { useResource } from "../api.ts";
import {
  Badge,
  Choice,
  DetailHead,
  Empty,
  Loaded,
  Mark,
  Notice,
  PagedList,
  Search,
  Section,
} from "../parts/basics.tsx";
import { href, query } from "../route.ts";
import { labelOf } from "../words.ts";
import { Steps } from "./steps.tsx";
import type { TabProps } from "./tab.ts";

export function UnitsTab(props: TabProps) {
  return props.here.item ? <OneUnit {...props} /> : <AllUnits {...props} />;
}

function AllUnits({ run: { run, units }, here: { options } }: TabProps) {
  const [offset, { state, search }] = [Number(options.offset) || 0, options];
  const page = useResource<Page<UnitRow>>(`/runs/${run}/units${query({ offset, state, search })}`);
  const states = Object.entries(units ?? {})
    .filter(([name, amount]) => name !== "total" && (amount > 0 || name === state))
    .map(([name, amount]): [string, string] => [name, `${labelOf(name)} ${figure(amount)}`]);
  return (
    <>
      <div class="toolbar">
        <Choice option="state" choices={[["", "All"], ...states]} />
        <Search label="Filter units" />
      </div>
      <PagedList from={page} empty="No unit matches" row={(unit) => <Row key={unit.id} run={run} unit={unit} />} />
    </>
  );
}

export function StuckUnits({ run: { run } }: { run: Overview }) {
  const { data } = useResource<Page<UnitRow>>(`/runs/${run}/units?limit=6`);
  const stuck = data?.items.filter(({ state }) => ["failed", "blocked", "waiting"].includes(state)) ?? [];
  if (stuck.length === 0) return null;
  return (
    <Section
      title="Held up"
      aside={
        <a class="small" href={href(run, "units")}>
          All units
        </a>
      }
    >
      <div class="list">
        {stuck.map((unit) => (
          <Row key={unit.id} run={run} unit={unit} />
        ))}
      </div>
    </Section>
  );
}

function remarkOn({ state, why, causes, causeCount, proof, needs }: UnitRow): string {
  if (state === "done") return proof === "no regressions only" ? "No regressions only" : `By ${proof}`;
  if (why) return why;
  if (causes.length > 0)
    return `Blocked by ${listed(
      causes.map(({ id }) => id),
      3,
      causeCount,
    )}`;
  return state === "pending" && needs.length > 0 ? `Needs ${listed(needs)}` : "";
}

function Row({ run, unit }: { run: string; unit: UnitRow }) {
  return (
    <a class="row unit" href={href(run, "units", unit.id)}>
      <span class="state">
        <Badge status={unit.state} />
      </span>
      <span class="name">{unit.id}</span>
      <span class="grow wide-only">{inert(unit.title)}</span>
      <span class="grow soft">{inert(remarkOn(unit))}</span>
      <span class="number soft attempts">{unit.attempts > 0 && count(unit.attempts, "attempt")}</span>
    </a>
  );
}

function OneUnit({ run: { run }, here }: TabProps) {
  const page = useResource<Page<UnitRow>>(`/runs/${run}/units${query({ id: here.item })}`);
  return (
    <Loaded from={page}>
      {({ items: [unit] }) => {
        if (!unit) return <Empty title="There is no such unit" />;
        const { id, state, title, why, needs, scope, evidence } = unit;
        const causes = unit.causes.filter((cause) => cause.id !== id);
        return (
          <>
            <div>
              <div class="toolbar">
                <DetailHead up={href(run, "units")} label="All units" title={id} status={state} />
                <a class="button" href={href(run, "graph") + query({ around: id })}>
                  See it in the graph
                </a>
              </div>
              <p class="facts under">
                <span>{inert(title)}</span>
                {scope && <span>in {inert(listed(scope))}</span>}
                {needs.slice(0, 20).map((need) => (
                  <span key={need}>
                    needs <a href={href(run, "units", need)}>{need}</a>
                  </span>
                ))}
              </p>
            </div>
            <Notice text={why} />
            {evidence && (
              <p>
                Its work failed a check once it was merged with the rest.{" "}
                <a href={href(run, "steps", evidence)}>See the evidence</a>
              </p>
            )}
            {causes.length > 0 && (
              <Section title="Root cause">
                <div class="list">
                  {causes.map((cause) => (
                    <a key={cause.id} class="row" href={href(run, "units", cause.id)}>
                      <Mark status="failed" />
                      <span class="name">{inert(cause.id)}</span>
                      <span class="grow wrap soft">{inert(cause.why ?? "")}</span>
                    </a>
                  ))}
                </div>
              </Section>
            )}
            <Section title="Steps">
              <Steps run={run} unit={id} />
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}
