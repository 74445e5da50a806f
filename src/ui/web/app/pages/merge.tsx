import { useState } from "preact/hooks";
import { count, inert, listed } from "../../../../sdk/words.ts";
import type { Overview, UnitRow } from "../../overview.ts";
import type { Page } from "../../reads.ts";
import { useResource } from "../api.ts";
import { FormDialog } from "../parts/dialog.tsx";
import { usePatch } from "../review/review.ts";
import { folderOf } from "../words.ts";

export function Merge({ run, onClose }: { run: Overview; onClose(): void }) {
  const [{ best: commit, into, mergedWithout }] = useState(run);
  const [ticked, setTicked] = useState<string[]>([]);
  const total = usePatch({ run: run.run, from: run.base, to: commit }).data?.total;
  const size =
    total && ticked.length === 0 ? ` (${count(total.files, "file")}, +${total.added} −${total.removed})` : "";
  const work = mergedWithout ? `what was left out (${inert(listed(mergedWithout))})` : `the run's work${size}`;
  return (
    <FormDialog
      title={into ? `Merge into ${inert(into)}` : "Merge"}
      verb="Merge"
      run={run.run}
      route="merge"
      body={(form) => ({ commit, into, without: form.getAll("without") })}
      isReady={into !== undefined}
      onClose={onClose}
    >
      {into ? (
        <p>
          This brings {work} into <code>{inert(into)}</code>, which is checked out in{" "}
          <span title={run.root}>{folderOf(run.root)}</span>.
        </p>
      ) : (
        <p class="notice">No branch is checked out in {inert(run.root)}. Switch to one, and open this again.</p>
      )}
      {Boolean(run.units?.done) && <LeaveOut run={run.run} among={mergedWithout} {...{ ticked, setTicked }} />}
      <p class="soft">
        If your files have moved since the run began, the merged tree is judged first. On a conflict or a worse verdict,
        nothing changes.
      </p>
      {run.phase !== "satisfied" && <p class="notice">The run is not satisfied: this is only its best so far.</p>}
    </FormDialog>
  );
}

interface LeaveOutProps {
  run: string;
  /** Set once some units are merged: the others. */
  among?: string[];
  ticked: string[];
  setTicked(ids: string[]): void;
}

function LeaveOut({ run, among, ticked, setTicked }: LeaveOutProps) {
  const { items = [], total = 0 } = useResource<Page<UnitRow>>(`/runs/${run}/units?state=done&limit=200`).data ?? {};
  const out = new Set(ticked);
  for (const id of out) for (const unit of items) if (unit.needs.includes(id)) out.add(unit.id);
  return (
    <fieldset class="leave-out">
      <legend>Leave out these units, and any that need them</legend>
      {items
        .filter(({ id }) => among?.includes(id) ?? true)
        .map(({ id, title }) => (
          <label key={id} class="tick">
            <input
              type="checkbox"
              name="without"
              value={id}
              checked={out.has(id)}
              disabled={out.has(id) && !ticked.includes(id)}
              onChange={() => setTicked(ticked.includes(id) ? ticked.filter((one) => one !== id) : [...ticked, id])}
            />
            <span class="clip">
              {inert(id)} {title !== id && <span class="soft">{inert(title)}</span>}
            </span>
          </label>
        ))}
      {total > items.length && (
        <label class="field">
          Or one of the other {total - items.length}
          <input
            onInput={({ currentTarget }) => currentTarget.setAttribute("name", currentTarget.value ? "without" : "")}
          />
        </label>
      )}
    </fieldset>
  );
}
