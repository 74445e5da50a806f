import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { describeIgnored, inert, listed } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { Overview } from "../../overview.ts";
import { useAction } from "../api.ts";
import { useNow } from "../hooks.ts";
import { Mark, Notice, Problem, Section } from "../parts/basics.tsx";
import { Progress } from "../parts/charts.tsx";
import { Tests } from "../parts/evidence.tsx";
import { Prose } from "../parts/prose.tsx";
import { Verdicts } from "../parts/verdicts.tsx";
import { href } from "../route.ts";
import { amountOf, capital, elapsed, labelOfLimit, toneOf } from "../words.ts";
import { Reflection } from "./notes.tsx";
import { Request } from "./request.tsx";
import type { TabProps } from "./tab.ts";
import { StuckUnits } from "./units.tsx";

const PENDING = {
  pausing: "Pausing. Running sessions finish first.",
  stopping: "Stopping.",
  resuming: "Resuming.",
  merging: "Merging.",
};

export function OverviewTab({ run, open }: TabProps) {
  const { goal, title, verdicts, checks, reflection, pending } = run;
  return (
    <>
      <Figures run={run} />
      <Problem text={run.failure} />
      {run.revisedBy && (
        <Callout status="revised" text={`Changes were asked for, and ${run.revisedBy} has taken this work over.`}>
          <a class="button" href={href(run.revisedBy)}>
            Open the revision
          </a>
        </Callout>
      )}
      {!pending && <UnknownAction run={run} />}
      {pending ? <Callout status="running" text={PENDING[pending]} /> : <Ending run={run} open={open} />}
      {run.requests.map((request) => (
        <Request key={request.id} run={run} request={request} />
      ))}
      {cautionsOf(run).map((text) => (
        <Notice key={text} text={text} />
      ))}
      {run.activities.length > 0 && <Now run={run} />}
      {run.messages.length > 0 && <Messages run={run} />}
      {run.evidence && run.requests.length === 0 && <Tests evidence={run.evidence} />}
      {run.units && <StuckUnits run={run} />}
      <Progress run={run.run} />
      {verdicts.length > 0 && (
        <Section title="Checks" aside={<span class="soft small">on the best work so far</span>}>
          <Verdicts run={run.run} verdicts={verdicts} total={checks.total} />
        </Section>
      )}
      {reflection && (
        <Section title="Latest reflection">
          <Reflection {...reflection} />
        </Section>
      )}
      {run.feedback && run.from && (
        <Section title="You asked for" aside={<a href={href(run.from)}>on {run.from}</a>}>
          <div class="card pad">
            <Prose text={run.feedback} />
          </div>
        </Section>
      )}
      {goal && goal.trim() !== title && (
        <Section title="Goal">
          <div class="card pad">
            <Prose text={goal} />
          </div>
        </Section>
      )}
    </>
  );
}

/** Whether it worked, and what it cost. Beside the usual limits, any other that is nearly used up. */
function Figures({ run }: { run: Overview }) {
  const { units, checks, budgets, looping, estimated, live, activities } = run;
  const now = useNow(1000);
  const read = useMemo(() => Date.now(), [run]);
  const ticking = live && activities.some(({ until }) => !until) ? Math.max(0, now - read) : 0;
  const usual = ["dollars", looping ? "laps" : "sessions", "time"];
  const [good, all] = units ? [units.done ?? 0, units.total] : [checks.passing, checks.total];
  return (
    <div class="figures">
      <Figure
        name={units ? "Units landed" : "Checks passing"}
        value={all ? figure(good) : "–"}
        of={all ? figure(all) : undefined}
        share={good / all}
        tone="good"
      />
      {budgets
        .filter(({ meter, used, limit = Number.POSITIVE_INFINITY }) => usual.includes(meter) || used >= 0.8 * limit)
        .sort((a, b) => Number(a.meter === "time") - Number(b.meter === "time"))
        .map(({ meter, used, limit }) => {
          const share = limit === undefined ? 0 : used >= limit ? 1 : used / limit;
          return (
            <Figure
              key={meter}
              name={meter === "dollars" ? `Spent${estimated ? ", estimated" : ""}` : labelOfLimit(meter)}
              value={meter === "time" && live ? elapsed(used + ticking) : amountOf(meter, used)}
              of={limit === undefined ? undefined : amountOf(meter, limit)}
              share={share}
              tone={share >= 0.8 ? "warn" : "busy"}
            />
          );
        })}
    </div>
  );
}

function Figure({
  name,
  value,
  of,
  share,
  tone,
}: {
  name: string;
  value: string;
  of?: string;
  share: number;
  tone: string;
}) {
  return (
    <div class="figure">
      <span class="soft">{name}</span>
      <p>
        <strong>{value}</strong> {of && <span class="soft">of {of}</span>}
      </p>
      <div class={`bar ${tone}`} hidden={!of}>
        <i style={{ width: `${(share || 0) * 100}%` }} />
      </div>
    </div>
  );
}

function Callout({ status, text, children }: { status: string; text: string; children?: ComponentChildren }) {
  return (
    <div class={`callout ${toneOf(status)}`}>
      <Mark status={status} />
      <p>{inert(text)}</p>
      {children}
    </div>
  );
}

function UnknownAction({ run: { live, phase, unknownAction, wentOnWithout } }: { run: Overview }) {
  if (!unknownAction || live || phase === "needs_human") return null;
  const choice =
    wentOnWithout || phase === "satisfied"
      ? "It was not run again. See whether it did, and if not, run it yourself."
      : "Resume the run to choose between running it again and going on without.";
  return (
    <Callout status="unknown" text={`This command was interrupted, so it is unknown whether it took effect. ${choice}`}>
      <code class="command">{inert(unknownAction)}</code>
    </Callout>
  );
}

function Ending({ run, open }: Omit<TabProps, "here">) {
  const { live, phase, detail, delivery, base, best, requests, budgets, next, merged, mergedWithout } = run;
  if (live || requests.length > 0) return null;
  // With an unknown action, "It worked" would be a guess, and until the choice is made that is all there is to say.
  if (run.unknownAction && phase !== "needs_human" && (phase === "satisfied" || !run.wentOnWithout)) return null;
  if (phase === "needs_human")
    return <Callout status={phase} text="It has its reply, and goes on when you resume it." />;
  const atLimit =
    phase === "budget_exceeded" && budgets.some(({ used, limit }) => limit !== undefined && used >= limit);
  // The page's own buttons raise a limit and resume a run. Any other next step is shown as a command.
  const advice = atLimit || next === `pawl resume ${run.run}` ? undefined : next;
  if (phase !== "satisfied")
    return (
      <Callout status={phase} text={capital(detail).replace(/[^.]$/, "$&.")}>
        {advice && (
          <p class="small">
            This page cannot do what comes next. In a terminal: <code>{inert(advice)}</code>
          </p>
        )}
        {phase === "budget_exceeded" && !advice && (
          <button type="button" class="primary" onClick={() => open("limits")}>
            Raise the limit
          </button>
        )}
      </Callout>
    );
  const where = base === best ? "Nothing needed changing." : `The result is on ${run.branch}.`;
  const ending =
    merged || mergedWithout ? `It is merged${mergedWithout ? " in part" : ""}.` : delivery ? capital(delivery) : where;
  return (
    <Callout status={phase} text={`It worked. ${ending}`}>
      {base !== best && (
        <a class="button" href={href(run.run, "changes")}>
          See the changes
        </a>
      )}
    </Callout>
  );
}

function cautionsOf(overview: Overview): string[] {
  const { sandbox, writesOwnChecks, tampered, refused, ignored, basis, detail, mergedWithout } = overview;
  return [
    mergedWithout && `The merge left out ${listed(mergedWithout, 10)}.`,
    sandbox === "none" && "It ran with no sandbox, so nothing kept the agent from the checks.",
    writesOwnChecks && "The agent wrote its own checks: there were no tests to protect.",
    basis !== undefined && basis !== "command" && capital(detail),
    tampered.length > 0 && `Changes to these files were put back: ${some(tampered)}.`,
    ignored.workCount > 0 && `${capital(describeIgnored(listed(ignored.work, 5, ignored.workCount)))}.`,
    refused.length > 0 && `The sandbox refused to reach ${some(refused)}.`,
  ].filter((text) => typeof text === "string");
}

/** The run remembers only the first of these, so it cannot say how many more there are. */
function some(items: string[]): string {
  return `${items.slice(0, 5).join(", ")}${items.length > 5 ? " and others" : ""}`;
}

function Now({ run }: { run: Overview }) {
  const now = useNow(1000);
  return (
    <Section title="Now">
      <div class="list">
        {run.activities.map(({ key, label, detail, since, until }) => (
          <a key={key} class="row" href={label === "sleeping" ? undefined : href(run.run, "steps", key)}>
            <Mark status={until ? "pending" : "running"} />
            <span class="name">{inert(label)}</span>
            <span class="grow soft mono">{inert(detail)}</span>
            <span class="number soft">{until ? `${elapsed(until - now)} left` : elapsed(now - since)}</span>
          </a>
        ))}
      </div>
    </Section>
  );
}

function Messages({ run }: { run: Overview }) {
  const { busy, send } = useAction(run.run, { toastErrors: true });
  const withdraw = (
    <button type="button" class="quiet" disabled={busy} onClick={() => send("say", {}, "DELETE")}>
      Withdraw all
    </button>
  );
  return (
    <Section title="You said" aside={withdraw}>
      <div class="list">
        {run.messages.map(({ text, keep, unit }, at) => (
          <p key={at} class="row">
            <span class="grow wrap">{inert(text)}</span>
            <span class="tag">{inert(`${keep ? "every session" : "next session"}${unit ? ` of ${unit}` : ""}`)}</span>
          </p>
        ))}
      </div>
    </Section>
  );
}
