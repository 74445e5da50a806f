import type { ComponentChildren } from "preact";
import type { VerdictSummary } from "../../../../sdk/protocol.ts";
import { inert } from "../../../../sdk/words.ts";
import type { Overview } from "../../overview.ts";
import type { Page } from "../../reads.ts";
import { useAction, useResource } from "../api.ts";
import { useNow, useStored } from "../hooks.ts";
import { Loaded } from "../parts/basics.tsx";
import { submitOnControlEnter } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { Prose } from "../parts/prose.tsx";
import { Verdicts } from "../parts/verdicts.tsx";
import { Findings } from "../review/findings.tsx";
import { PatchView } from "../review/patch.tsx";
import { findingsOn, usePatch } from "../review/review.ts";
import { elapsed, short } from "../words.ts";

type Props = { run: Overview; request: Overview["requests"][number] };

const TITLES = { question: "A question for you", approval: "Your approval is needed" };

const INTERRUPTED = "pawl was interrupted while running this command, so it may or may not have taken effect.";

export function Request({ run, request }: Props) {
  const { id, kind, text, commit, command, expires } = request;
  const now = useNow(1000);
  const isExpired = expires !== undefined && expires <= now;
  const title = isRetry(run, request) ? "Did this command take effect?" : TITLES[kind];
  const reply = (ready: boolean) => (isExpired ? <Expired run={run} /> : <Reply {...{ run, request, ready }} />);
  return (
    <section class={isExpired ? "card request expired" : "card request"} aria-label={`Request ${id}`}>
      <header class="ask">
        <Icon name="ask" />
        <h2>{isExpired ? `This ${kind} has expired` : title}</h2>
        {expires !== undefined && !isExpired && <span class="soft small">{elapsed(expires - now)} left</span>}
      </header>
      <div class="pad stack">
        {command ? (
          <>
            <p>{isRetry(run, request) ? INTERRUPTED : inert(text.replace(`\`${command}\``, "this command"))}</p>
            <code class="command">{inert(command)}</code>
          </>
        ) : (
          <Prose text={text} />
        )}
      </div>
      {commit ? <OnCommit run={run} commit={commit} reply={reply} /> : reply(true)}
    </section>
  );
}

/** Whether it asks to run a command again, of which nobody knows whether it has run. */
function isRetry({ unknownAction }: Overview, { command }: Props["request"]): boolean {
  return command !== undefined && command === unknownAction;
}

function Expired({ run }: { run: Overview }) {
  return (
    <p class="reply soft">
      Nobody replied in time, so it counts as declined. {run.live ? "The run goes on." : "Resume the run to go on."}
    </p>
  );
}

/** The reply comes below the commit's own verdicts and diff, and nothing can be approved until they are on the page. */
function OnCommit({ run, commit, reply }: { run: Overview; commit: string; reply(ready: boolean): ComponentChildren }) {
  const findings = findingsOn(run.evidence, commit);
  const patch = usePatch({ run: run.run, from: run.base, to: commit });
  const verdicts = useResource<Page<VerdictSummary>>(`/runs/${run.run}/verdicts?commit=${commit}`, { fixed: true });
  const shown = patch.data?.to === commit && verdicts.data !== undefined;
  return (
    <div class="on-commit">
      <div class="pad stack evidence reviewing">
        <p class="soft small">
          Verdicts on <code>{short(commit)}</code>, the only commit that this approval holds for
        </p>
        <Loaded from={verdicts}>
          {({ items, total }) =>
            total > 0 ? (
              <Verdicts run={run.run} verdicts={items} total={total} />
            ) : (
              <p class="notice">No check has ruled on this commit.</p>
            )
          }
        </Loaded>
        <Loaded from={patch}>
          {(data) => (
            <>
              <Findings patch={data} findings={findings} />
              <PatchView run={run.run} patch={data} review={{ findings }} />
            </>
          )}
        </Loaded>
      </div>
      {reply(shown)}
    </div>
  );
}

function Reply({ run, request, ready }: Props & { ready: boolean }) {
  const { id, kind, commit } = request;
  const action = useAction(run.run, { toastErrors: true });
  const [text, setText] = useStored(`reply ${run.run} ${id}`, "");
  const question = kind === "question";
  // A run with another request open would only go on to wait for that one.
  const resume = !run.live && run.requests.length === 1;
  const [no, yes] = question
    ? ["Decline", "Answer"]
    : isRetry(run, request)
      ? ["Go on without", "Run it again"]
      : ["Reject", "Approve"];
  const send = async (outcome: string): Promise<void> => {
    if (await action.send(`requests/${id}`, { outcome, text, commit, resume })) setText("");
  };
  return (
    <form
      class="reply"
      onKeyDown={submitOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (question && !action.busy) send("answered");
      }}
    >
      <textarea
        rows={question ? 2 : 1}
        data-key="a"
        required={question}
        aria-label={question ? "Your answer" : "Reason"}
        placeholder={question ? "Your answer" : "If you reject it, tell the agent why"}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <div class="buttons">
        <button type="button" disabled={action.busy} onClick={() => send("rejected")}>
          {no}
        </button>
        <button
          type={question ? "submit" : "button"}
          class="primary"
          disabled={action.busy || !ready}
          onClick={question ? undefined : () => send("approved")}
        >
          {yes}
          {resume && " and resume"}
        </button>
      </div>
    </form>
  );
}
