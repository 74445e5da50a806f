import { useState } from "preact/hooks";
import { raisedLimit } from "../../../../sdk/budget.ts";
import { optionOf } from "../../../../sdk/limits.ts";
import { count, inert } from "../../../../sdk/words.ts";
import type { Overview } from "../../overview.ts";
import { token, useAction } from "../api.ts";
import { FormDialog } from "../parts/dialog.tsx";
import { usePatch } from "../parts/diff.tsx";
import { Icon } from "../parts/icon.tsx";
import { route } from "../route.ts";
import { amountOf, labelOfLimit, short } from "../words.ts";

type Props = { run: Overview; onClose(): void };

export const DIALOGS = { say: Say, limits: Limits, stop: Stop, merge: Merge };
export type DialogName = keyof typeof DIALOGS;

export function Controls({ run, open }: { run: Overview; open(dialog: DialogName): void }) {
  const { busy, send } = useAction(run.run, { toastErrors: true });
  const { live, pending, phase } = run;
  const over = phase === "satisfied";
  const awaited = run.requests.some(({ expires }) => expires === undefined || expires > Date.now());
  const settled = !live && !pending;
  return (
    <div class="buttons">
      {!over && (
        <>
          <button type="button" data-key="s" onClick={() => open("say")}>
            Say
          </button>
          <button type="button" data-key="l" disabled={Boolean(pending)} onClick={() => open("limits")}>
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
      {settled && run.best !== run.base && (
        <button type="button" class={over ? "primary" : undefined} data-key="m" onClick={() => open("merge")}>
          Merge
        </button>
      )}
      {settled && !over && !awaited && phase !== "budget_exceeded" && (
        <button type="button" class="primary" disabled={busy} onClick={() => send("resume")}>
          Resume
        </button>
      )}
      <a
        class="button"
        href={`/api/runs/${run.run}/report.html?token=${token}`}
        download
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
  const body = (form: FormData) => ({
    text: form.get("text"),
    keep: form.has("keep"),
    unit: form.get("unit") || undefined,
  });
  return (
    <FormDialog title="Say something to the agent" verb="Send" run={run.run} route="say" {...{ body, onClose }}>
      <p class="soft">It goes into the next session's brief. A session that is at work is not interrupted.</p>
      <textarea
        name="text"
        rows={4}
        required
        data-first
        aria-label="Message"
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
  return (
    <FormDialog
      title="Limits"
      verb={run.live ? "Apply" : "Apply and resume"}
      run={run.run}
      route="resume"
      {...{ body, onClose }}
    >
      <p class="soft">
        {run.live && "Running sessions finish first, and then the run goes on under the new limits. "}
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

function Merge({ run, onClose }: Props) {
  const [commit] = useState(run.best);
  const total = usePatch({ run: run.run, from: run.base, to: commit }).data?.total;
  return (
    <FormDialog
      title="Merge into your files"
      verb="Merge"
      run={run.run}
      route="merge"
      body={() => ({ commit })}
      onClose={onClose}
    >
      <p>
        This brings <code>{short(commit)}</code>
        {total && ` (${count(total.files, "file")}, +${total.added} −${total.removed})`} into the branch that is checked
        out in <code>{inert(run.root)}</code>.
      </p>
      <p class="soft">
        If your files have moved since the run began, the merged tree is judged first. On a conflict or a worse verdict,
        nothing changes.
      </p>
      {run.phase !== "satisfied" && <p class="notice">The run is not satisfied: this is only its best so far.</p>}
    </FormDialog>
  );
}
