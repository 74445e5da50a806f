import { useState } from "preact/hooks";
import { raisedLimit } from "../../../../sdk/budget.ts";
import { flagOf, optionOf } from "../../../../sdk/limits.ts";
import type { Overview } from "../../overview.ts";
import { token, useAction } from "../api.ts";
import { useNow, useStored } from "../hooks.ts";
import { FormDialog } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { route } from "../route.ts";
import { amountOf, capital, labelOfLimit } from "../words.ts";
import { Merge } from "./merge.tsx";

type Props = { run: Overview; onClose(): void };

export const DIALOGS = { say: Say, limits: Limits, stop: Stop, merge: Merge };
export type DialogName = keyof typeof DIALOGS;

export function Controls({ run, open }: { run: Overview; open(dialog: DialogName): void }) {
  const { busy, send } = useAction(run.run, { toastErrors: true });
  const { live, pending, phase } = run;
  const over = phase === "satisfied";
  const now = useNow(1000);
  const awaited = run.requests.some(({ expires }) => expires === undefined || expires > now);
  const hasRoom = run.budgets.every(({ used, limit }) => limit === undefined || used < limit);
  const settled = !live && !pending;
  return (
    <div class="buttons">
      {!over && (
        <>
          <button type="button" data-key="s" onClick={() => open("say")}>
            Say
          </button>
          <button type="button" data-key="l" onClick={() => open("limits")}>
            Limits
          </button>
        </>
      )}
      {live && (
        <>
          <button
            type="button"
            disabled={busy || pending === "pausing" || pending === "stopping"}
            onClick={() => send("pause")}
          >
            Pause
          </button>
          <button type="button" disabled={pending === "stopping"} onClick={() => open("stop")}>
            Stop
          </button>
        </>
      )}
      {settled && run.best !== run.base && !run.merged && (
        <button
          type="button"
          class={over && !run.mergedWithout ? "primary" : undefined}
          data-key="m"
          onClick={() => open("merge")}
        >
          {run.mergedWithout ? "Merge the rest" : "Merge"}
        </button>
      )}
      {settled && !over && !awaited && (phase !== "budget_exceeded" || hasRoom) && (
        <button type="button" class="primary" disabled={busy} onClick={() => send("resume")}>
          Resume
        </button>
      )}
      <a
        class="button"
        href={`/api/runs/${run.run}/report.html?token=${token}`}
        download
        aria-label="Report"
        title="Download a report to share"
      >
        <Icon name="download" />
        <span class="wide-only">Report</span>
      </a>
    </div>
  );
}

function Say({ run, onClose }: Props) {
  const { tab, item } = route.value;
  const [text, setText] = useStored(`say ${run.run}`, "");
  const body = (form: FormData) => ({
    text: form.get("text"),
    keep: form.has("keep"),
    unit: form.get("unit") || undefined,
  });
  return (
    <FormDialog
      title="Say something to the agent"
      verb="Send"
      run={run.run}
      route="say"
      onSent={() => setText("")}
      {...{ body, onClose }}
    >
      <p class="soft">It goes into the next session's brief. A session that is at work is not interrupted.</p>
      <textarea
        name="text"
        rows={4}
        required
        data-first
        aria-label="Message"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        placeholder="Try a table-driven parser."
      />
      {run.units && (
        <label class="field">
          Only for unit
          <input name="unit" placeholder="Any" defaultValue={tab === "units" ? item : ""} autocapitalize="off" />
        </label>
      )}
      <label class="tick">
        <input type="checkbox" name="keep" /> Keep it for every later session
      </label>
    </FormDialog>
  );
}

function Limits({ run, onClose }: Props) {
  // A new value is offered for each limit that is used up, as the stop's own message does.
  const [budgets] = useState(() =>
    run.budgets.map(({ meter, used, limit }) => {
      const reached = limit !== undefined && used >= limit;
      return { meter, used, limit, offer: reached ? raisedLimit({ meter, used, limit }) : "" };
    }),
  );
  const first = budgets.find(({ offer }) => offer) ?? budgets[0];
  const body = (form: FormData) => Object.fromEntries([...form].filter(([, value]) => `${value}`.trim()));
  // The server checks a limit as the command line does, and so names its flag.
  const reword = (error: string): string =>
    capital(budgets.reduce((text, { meter }) => text.replaceAll(flagOf(meter), labelOfLimit(meter)), error));
  // Only a run that a limit has stopped is waiting for this. One that a person paused stays paused.
  const [resumes] = useState(!run.live && run.stop === "budget_exceeded");
  return (
    <FormDialog
      title="Limits"
      verb={resumes ? "Apply and resume" : "Apply"}
      run={run.run}
      route={resumes ? "resume" : "limits"}
      {...{ body, reword, onClose }}
    >
      <p class="soft">
        {!resumes &&
          (run.live ? "They apply at once, also to running sessions. " : "The run stays stopped until you resume it. ")}
        Leave a field empty to keep its limit, or write <code>none</code> to lift it.
      </p>
      {budgets.map(({ meter, used, limit, offer }) => (
        <label key={meter} class="field">
          <span>
            {labelOfLimit(meter)} <span class={offer ? "warn small" : "soft small"}>{amountOf(meter, used)} used</span>
          </span>
          <input
            name={optionOf(meter)}
            defaultValue={offer}
            placeholder={limit === undefined ? "none" : amountOf(meter, limit)}
            data-first={meter === first?.meter || undefined}
            autocomplete="off"
            autocapitalize="off"
          />
        </label>
      ))}
    </FormDialog>
  );
}

function Stop({ run, onClose }: Props) {
  return (
    <FormDialog title={`Stop ${run.run} now?`} verb="Stop now" run={run.run} route="stop" onClose={onClose}>
      <p class="soft">Running sessions are ended. What they have written is saved, and a resume goes on from it.</p>
    </FormDialog>
  );
}
