import { formatDuration } from "../../../../sdk/duration.ts";
import { dollars, inert } from "../../../../sdk/words.ts";
import type { StepSummary } from "../../../view/step-details.ts";
import { titleOfStep } from "../../../view/step-title.ts";
import { timelineOf } from "../../../view/timeline.ts";
import { useNow } from "../hooks.ts";
import { href } from "../route.ts";
import { labelOf, toneOf } from "../words.ts";
import { lengthOf, PagedSteps } from "./steps.tsx";
import type { TabProps } from "./tab.ts";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
const percent = (share: number): string => `${share * 100}%`;

export function TimelineTab({ run: { run } }: TabProps) {
  return (
    <PagedSteps run={run} only={{ timed: true, limit: 120 }} empty="No session has begun">
      {(steps) => <Timeline run={run} steps={steps} />}
    </PagedSteps>
  );
}

function Timeline({ run, steps }: { run: string; steps: StepSummary[] }) {
  const { rows, gaps, timeAt, peak } = timelineOf(steps, useNow(1000));
  const timeStyle = timeAt(1) - timeAt(0) < 600_000 ? "medium" : "short";
  return (
    <div class="card">
      <div class="chart-head">
        <p class="soft">{peak > 1 ? `Up to ${peak} sessions at once` : "One session at a time"}</p>
        <p class="legend">
          <span class="block busy">Session</span>
          <span class="block good">Check passed</span>
          <span class="block bad">Check failed</span>
        </p>
      </div>
      <div class="timeline">
        <div class="track axis">
          {TICKS.map((place) => (
            <time key={place} style={{ left: percent(place) }}>
              {new Date(timeAt(place)).toLocaleTimeString([], { timeStyle, hourCycle: "h23" })}
            </time>
          ))}
        </div>
        {rows.map(({ label, lanes }) => (
          <div key={label} class="lanes">
            <span class="clip" title={inert(label)}>
              {inert(label)}
            </span>
            <div class="track">
              {gaps.map(({ left, width, length }) => (
                <i
                  key={left}
                  class="gap"
                  title={`Nothing ran for ${formatDuration(length)}`}
                  style={{ left: percent(left), width: percent(width) }}
                />
              ))}
              {lanes.map((bars, lane) => (
                <div key={lane} class="lane">
                  {bars.map(({ step, left, width }, at) => (
                    <a
                      key={`${step.key} ${at}`}
                      class={`span ${step.status === "finished" && step.kind === "session" ? "busy" : toneOf(step.status)} is-${step.status}`}
                      href={href(run, "steps", step.key)}
                      title={describe(step)}
                      style={{ left: percent(left), width: percent(width) }}
                    >
                      <span>
                        {step.kind === "session" && step.lap !== undefined
                          ? `Lap ${step.lap}`
                          : inert(titleOfStep(step))}
                      </span>
                    </a>
                  ))}
                </div>
              ))}
            </div>
          </div>
        ))}
      </div>
    </div>
  );
}

function describe(step: StepSummary): string {
  const facts = [titleOfStep(step), labelOf(step.status), lengthOf(step), step.dollars > 0 && dollars(step.dollars)];
  return inert(`${facts.filter(Boolean).join(" · ")}\n${step.summary}`);
}
