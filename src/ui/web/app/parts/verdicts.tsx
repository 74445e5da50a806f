import type { VerdictSummary } from "../../../../sdk/protocol.ts";
import { inert } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import { href } from "../route.ts";
import { Mark } from "./basics.tsx";

const BASES = { command: "", "self-reported": "self-reported", opinion: "a model's opinion" };

export function Verdicts({ run, verdicts, total = 0 }: { run: string; verdicts: VerdictSummary[]; total?: number }) {
  return (
    <div class="list">
      {verdicts.map(({ id, check, status, basis, reason, hidden, score, tests, flaky }) => (
        <a key={check} class="row" href={id ? href(run, "steps", id) : undefined}>
          <Mark status={status} />
          <span class="name">{inert(check)}</span>
          <span class="grow soft">{inert(hidden ? "hidden from the agent" : status === "pass" ? "" : reason)}</span>
          {BASES[basis] && <span class="tag">{BASES[basis]}</span>}
          {flaky?.length ? <span class="tag">{flaky.length} flaky</span> : null}
          {tests && (
            <span class="number">
              {tests.passed}/{tests.passed + tests.failed} <span class="soft">tests</span>
            </span>
          )}
          {score !== undefined && (
            <span class="number">
              <span class="soft">score</span> {figure(score)}
            </span>
          )}
        </a>
      ))}
      {total > verdicts.length && (
        <p class="row soft">And {figure(total - verdicts.length)} more. Those that do not pass come first.</p>
      )}
    </div>
  );
}
