import { count, dollars, inert } from "../../../../sdk/words.ts";
import type { LapDetail, LapRow, Page } from "../../reads.ts";
import { useResource } from "../api.ts";
import { Badge, Choice, DetailHead, Loaded, Mark, Notice, PagedList, Pager, Section } from "../parts/basics.tsx";
import { Diff } from "../review/patch.tsx";
import { href, query } from "../route.ts";
import { figuresOf } from "../words.ts";
import { StepRows } from "./steps.tsx";
import type { TabProps } from "./tab.ts";

const OUTCOMES: [string, string][] = [
  ["", "All"],
  ["kept", "Kept"],
  ["rolled_back", "Rolled back"],
  ["unchanged", "Unchanged"],
];

export function LapsTab(props: TabProps) {
  return props.here.item ? <OneLap {...props} /> : <AllLaps {...props} />;
}

function AllLaps({ run: { run }, here: { options } }: TabProps) {
  const offset = Number(options.offset) || 0;
  const page = useResource<Page<LapRow>>(`/runs/${run}/laps${query({ offset, outcome: options.outcome })}`);
  const jump = (event: SubmitEvent): void => {
    event.preventDefault();
    location.hash = href(run, "laps", `${new FormData(event.currentTarget as HTMLFormElement).get("lap")}`);
  };
  return (
    <>
      <div class="toolbar">
        <Choice option="outcome" choices={OUTCOMES} />
        <form class="wide-only" onSubmit={jump}>
          <input
            name="lap"
            inputMode="numeric"
            pattern="\d+"
            required
            placeholder="Go to lap"
            aria-label="Go to lap"
            data-key="/"
          />
        </form>
      </div>
      <PagedList from={page} empty="No such lap" row={(lap) => <Row key={lap.seq} run={run} lap={lap} />} />
    </>
  );
}

function Row({
  run,
  lap: { lap, unit, outcome, why, verdicts, tampered, dollars: cost },
}: {
  run: string;
  lap: LapRow;
}) {
  return (
    <a class="row lap" href={href(run, "laps", lap)}>
      <span class="name index">Lap {lap}</span>
      <span class="state">
        <Badge status={outcome} />
      </span>
      <span class="readings">
        {verdicts.slice(0, 3).map((verdict) => (
          <span key={verdict.check}>
            <Mark status={verdict.status} />
            <span class="soft">{inert(verdict.check)}</span>
            {figuresOf(verdict)}
          </span>
        ))}
        {verdicts.length > 3 && <span class="soft">+{verdicts.length - 3}</span>}
      </span>
      <span class="grow soft">{inert(why ?? (verdicts.length === 0 ? (unit ?? "") : ""))}</span>
      {tampered > 0 && <span class="tag">{count(tampered, "file")} put back</span>}
      <span class="number cost">{dollars(cost)}</span>
    </a>
  );
}

function OneLap({ run: { run, spent }, here }: TabProps) {
  const detail = useResource<LapDetail>(`/runs/${run}/laps/${encodeURIComponent(here.item ?? "")}`);
  return (
    <Loaded from={detail}>
      {({ lap, unit, outcome, why, steps, change, dollars: cost, time }) => (
        <>
          <div>
            <div class="toolbar">
              <DetailHead up={href(run, "laps")} label="All laps" title={`Lap ${lap}`} status={outcome} />
              <Pager
                back={lap > 1 ? href(run, "laps", lap - 1) : undefined}
                on={lap < spent.laps ? href(run, "laps", lap + 1) : undefined}
              />
            </div>
            <p class="facts under">
              {unit !== undefined && <a href={href(run, "units", unit)}>{unit}</a>}
              <span>{dollars(cost)}</span>
              <span>{new Date(time).toLocaleString()}</span>
            </p>
          </div>
          <Notice text={why} />
          <Section title="Steps">
            <StepRows run={run} steps={steps} />
          </Section>
          {change && (
            <Section title="What it tried">
              <Diff run={run} {...change} />
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}
