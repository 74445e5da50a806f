import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatDuration } from "../../../../sdk/duration.ts";
import { describeEstimate } from "../../../../sdk/scores.ts";
import { dollars, inert, listed } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { StepDetail, StepPage, StepQuery, StepSummary } from "../../../view/step-details.ts";
import { titleOfStep } from "../../../view/step-title.ts";
import type { Excerpt, Turn } from "../../../view/transcript.ts";
import { token, useResource } from "../api.ts";
import { Choice, DetailHead, Empty, Loaded, Mark, Notice, Search } from "../parts/basics.tsx";
import { Diff } from "../review/patch.tsx";
import { href, query, type Route, route, withOptions } from "../route.ts";
import { capital } from "../words.ts";
import type { TabProps } from "./tab.ts";

const SHOWN: [string, string][] = [
  ["", "All"],
  ["session", "Sessions"],
  ["check", "Checks"],
  ["failed", "Went wrong"],
];

export function StepsTab({ run, here }: TabProps) {
  if (!here.item) return <AllSteps run={run.run} options={here.options} />;
  const running = run.activities.some(({ key }) => key === here.item);
  return <OneStep run={run.run} step={here.item} part={here.options.part} running={running} />;
}

export function lengthOf({ spans }: StepSummary): string {
  const length = spans.reduce((sum, { from, to = Date.now() }) => sum + to - from, 0);
  return spans.length === 0 ? "" : length < 100 ? "<0.1s" : formatDuration(length);
}

function AllSteps({ run, options: { show, search } }: { run: string; options: Route["options"] }) {
  const only = show === "failed" ? { failed: true } : { kind: show };
  return (
    <>
      <div class="toolbar">
        <Choice option="show" choices={SHOWN} />
        <Search label="Filter steps" />
      </div>
      <PagedSteps run={run} only={{ ...only, search }} empty={show || search ? "No step matches" : "No step has begun"}>
        {(steps) => <StepRows run={run} steps={steps} />}
      </PagedSteps>
    </>
  );
}

export function Steps({ run, unit }: { run: string; unit?: string }) {
  return (
    <PagedSteps run={run} only={{ unit }} empty="No step has begun">
      {(steps) => <StepRows run={run} steps={steps} />}
    </PagedSteps>
  );
}

interface PagedStepsProps {
  run: string;
  only: Partial<StepQuery>;
  empty: string;
  children(steps: StepSummary[]): ComponentChildren;
}

/** One page of a run's steps, the newest first, with a link to the earlier ones. */
export function PagedSteps({ run, only, empty, children }: PagedStepsProps) {
  const { before } = route.value.options;
  return (
    <Loaded from={useResource<StepPage>(`/runs/${run}/steps${query({ ...only, before })}`)}>
      {({ steps, next }) =>
        steps.length === 0 ? (
          <Empty title={empty} />
        ) : (
          <>
            {children(steps)}
            <CursorPager before={before} next={next} />
          </>
        )
      }
    </Loaded>
  );
}

function CursorPager({ before, next }: { before?: string; next?: number }) {
  if (!before && !next) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <a class="button" data-key="[" href={before && withOptions({ before: undefined })} aria-disabled={!before}>
        Latest
      </a>
      <a class="button" data-key="]" href={next ? withOptions({ before: next }) : undefined} aria-disabled={!next}>
        Earlier
      </a>
    </nav>
  );
}

export function StepRows({ run, steps }: { run: string; steps: StepSummary[] }) {
  return (
    <div class="list">
      {steps.map((step) => (
        <a key={step.key} class="row step" href={href(run, "steps", step.key)}>
          <Mark status={step.status} />
          <span class="name">
            {inert(step.kind === "session" && step.unit ? `${step.unit}: ${titleOfStep(step)}` : titleOfStep(step))}
          </span>
          <span class="grow soft">{inert(step.summary)}</span>
          <span class="number soft wide-only">{step.lap !== undefined && `lap ${step.lap}`}</span>
          <span class="number cost wide-only">{step.dollars > 0 && dollars(step.dollars)}</span>
          <span class="number cost soft">{lengthOf(step)}</span>
        </a>
      ))}
    </div>
  );
}

function OneStep({ run, step, part, running }: { run: string; step: string; part?: string; running: boolean }) {
  // A transcript grows with no new event in the journal.
  const detail = useResource<StepDetail>(`/runs/${run}/step${query({ key: step })}`, { every: running ? 1500 : 0 });
  return (
    <Loaded from={detail}>
      {(data) => {
        const { status, lap, unit, agent, command, dollars: cost, remarks } = data;
        const doneBy = agent ?? command;
        const parts = Object.entries(partsOf(run, data)).filter(([, view]) => view);
        return (
          <>
            <div>
              <DetailHead
                up={href(run, "steps")}
                label="All steps"
                title={capital(titleOfStep(data))}
                status={status}
              />
              <p class="facts under">
                {lap !== undefined && <a href={running ? undefined : href(run, "laps", lap)}>Lap {lap}</a>}
                {unit !== undefined && <a href={href(run, "units", unit)}>{unit}</a>}
                {cost > 0 && <span>{dollars(cost)}</span>}
                {lengthOf(data) && <span>{lengthOf(data)}</span>}
                {doneBy && <span class="mono clip">{inert(doneBy)}</span>}
              </p>
            </div>
            {remarks.map((remark, at) => (
              <Notice key={at} text={remark} />
            ))}
            <section class="stack" key={part}>
              {parts.length > 1 && <Choice option="part" choices={parts.map(([name]) => [name, capital(name)])} />}
              {(parts.find(([name]) => name === part) ?? parts[0])?.[1]}
            </section>
          </>
        );
      }}
    </Loaded>
  );
}

function partsOf(run: string, step: StepDetail): Record<string, ComponentChildren> {
  const { key, transcript, brief, change, verdict, output, input, result, status } = step;
  const whole = (part: string): string => `/api/runs/${run}/step.txt${query({ key, part, token })}`;
  const file = (excerpt: Excerpt | undefined, part: string) =>
    excerpt && <File excerpt={excerpt} whole={whole(part)} />;
  return {
    evidence: verdict && <Evidence verdict={verdict} />,
    transcript: transcript && (
      <>
        <Omission excerpt={transcript} whole={whole("transcript")} />
        <Transcript turns={transcript.turns} running={status === "running"} />
      </>
    ),
    brief: file(brief, "brief"),
    diff: change && <Diff run={run} {...change} />,
    output: file(output, "output"),
    raw: file(transcript, "transcript"),
    record: (input ?? result) && file({ text: `input ${input}\n\nresult ${result}`, omitted: 0 }, ""),
  };
}

function Omission({ excerpt: { omitted }, whole }: { excerpt: Excerpt; whole: string }) {
  return omitted > 0 ? (
    <p class="notice">
      This is long, so {figure(Math.ceil(omitted / 1024))} KB in the middle are left out.{" "}
      <a href={whole} target="_blank" rel="noreferrer">
        See it whole
      </a>
    </p>
  ) : null;
}

function File({ excerpt, whole }: { excerpt: Excerpt; whole: string }) {
  return (
    <>
      <Omission excerpt={excerpt} whole={whole} />
      <pre class="card pad">{excerpt.text ? inert(excerpt.text) : <span class="soft">It printed nothing.</span>}</pre>
    </>
  );
}

/** It follows a live session's end, unless the reader has scrolled away from it. */
function Transcript({ turns, running }: { turns: Turn[]; running: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (running && following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div
      class="card pad transcript"
      role="log"
      aria-label="Transcript"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and that has to work by keyboard
      tabIndex={0}
      ref={box}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < 40;
      }}
    >
      {turns.length === 0 && <p class="soft">The agent {running ? "has said nothing yet" : "said nothing"}.</p>}
      {turns.map((turn, at) => (
        <p key={at} class={turn.kind}>
          {turn.kind === "tool" && <span class="tag">{inert(turn.name)}</span>}
          {inert(turn.text)}
        </p>
      ))}
    </div>
  );
}

function Evidence({ verdict }: { verdict: NonNullable<StepDetail["verdict"]> }) {
  const { reason, evidence, hidden, failing, broke, fixed, lost, flaky, score, tests, commit } = verdict;
  const some = (sample?: { names: string[]; count: number }) => sample && listed(sample.names, 10, sample.count);
  const facts = {
    Reason: hidden ? undefined : reason,
    Score: score === undefined ? undefined : describeEstimate({ value: score, interval: verdict.interval }),
    Tests: tests && `${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`,
    Failing: failing && listed(failing, 10, Math.max(failing.length, tests?.failed ?? 0)),
    Broke: some(broke),
    Fixed: some(fixed),
    Lost: some(lost),
    Flaky: flaky && listed(flaky, 10),
    Commit: commit.slice(0, 12),
  };
  return (
    <>
      <dl class="list">
        {Object.entries(facts).map(
          ([name, text]) =>
            text && (
              <div key={name} class="row">
                <dt class="index soft">{name}</dt>
                <dd class="grow wrap">{inert(text)}</dd>
              </div>
            ),
        )}
      </dl>
      {hidden && <p class="soft">This check is hidden, so the agent is told only its status and counts.</p>}
      {evidence && <pre class="card pad">{inert(evidence)}</pre>}
    </>
  );
}
