import { useState } from "preact/hooks";
import type { VerdictSummary } from "../../../../sdk/protocol.ts";
import { inert } from "../../../../sdk/words.ts";
import type { Overview } from "../../overview.ts";
import type { Page } from "../../reads.ts";
import { useAction, useResource } from "../api.ts";
import { useNow } from "../hooks.ts";
import { Loaded } from "../parts/basics.tsx";
import { submitOnControlEnter } from "../parts/dialog.tsx";
import { PatchView, usePatch } from "../parts/diff.tsx";
import { Icon } from "../parts/icon.tsx";
import { Prose } from "../parts/prose.tsx";
import { Verdicts } from "../parts/verdicts.tsx";
import { elapsed, short } from "../words.ts";

type Props = { run: Overview; request: Overview["requests"][number] };

export function Request({ run, request }: Props) {
  const { id, kind, text, commit, command, expires } = request;
  const now = useNow(1000);
  return (
    <section class="card request" aria-label={`Request ${id}`}>
      <header class="ask">
        <Icon name="ask" />
        <h2>{kind === "question" ? "A question for you" : "Your approval is needed"}</h2>
        <span class="soft small">
          {expires !== undefined && (expires > now ? `${elapsed(expires - now)} left · ` : "past its deadline · ")}
          {id}
        </span>
      </header>
      <div class="pad stack">
        {command ? (
          <>
            <p>{inert(text.replace(`\`${command}\``, "this command"))}</p>
            <code class="command">{inert(command)}</code>
          </>
        ) : (
          <Prose text={text} />
        )}
      </div>
      {commit ? <OnCommit run={run} request={request} commit={commit} /> : <Reply run={run} request={request} ready />}
    </section>
  );
}

/** Nothing can be approved until the commit's own diff and verdicts are on the page. */
function OnCommit({ run, request, commit }: Props & { commit: string }) {
  const patch = usePatch({ run: run.run, from: run.base, to: commit });
  const verdicts = useResource<Page<VerdictSummary>>(`/runs/${run.run}/verdicts?commit=${commit}`, { fixed: true });
  const shown = patch.data?.to === commit && verdicts.data !== undefined;
  return (
    <div class="on-commit">
      <div class="pad stack evidence">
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
        <Loaded from={patch}>{(data) => <PatchView run={run.run} patch={data} />}</Loaded>
      </div>
      <Reply run={run} request={request} ready={shown} />
    </div>
  );
}

function Reply({ run, request: { id, kind, commit }, ready }: Props & { ready: boolean }) {
  const action = useAction(run.run, { toastErrors: true });
  const [text, setText] = useState("");
  const question = kind === "question";
  // A run with another request open would only go on to wait for that one.
  const resume = !run.live && run.requests.length === 1;
  const send = (outcome: string) => action.send(`requests/${id}`, { outcome, text, commit, resume });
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
          {question ? "Decline" : "Reject"}
        </button>
        <button
          type={question ? "submit" : "button"}
          class="primary"
          disabled={action.busy || !ready}
          onClick={question ? undefined : () => send("approved")}
        >
          {question ? "Answer" : "Approve"}
          {resume && " and resume"}
        </button>
      </div>
    </form>
  );
}
