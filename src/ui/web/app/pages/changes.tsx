import { count, inert } from "../../../../sdk/words.ts";
import type { FilePatch, Patch } from "../../../view/patch.ts";
import type { Overview } from "../../overview.ts";
import { useAction } from "../api.ts";
import { useStored, useWidth } from "../hooks.ts";
import { Choice, Empty, Loaded, Problem, Section } from "../parts/basics.tsx";
import { submitOnControlEnter } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { Findings, showFile } from "../review/findings.tsx";
import { Extent, inReadingOrder, PatchView, Status } from "../review/patch.tsx";
import { type Draft, findingsOn, type Review, usePatch } from "../review/review.ts";
import { href } from "../route.ts";
import type { TabProps } from "./tab.ts";

/** Two sides do not fit in fewer pixels. */
const NARROWEST_SPLIT = 700;
const VIEWS: [string, string][] = [
  ["", "Unified"],
  ["split", "Split"],
];

export function ChangesTab(props: TabProps) {
  if (props.run.base === props.run.best)
    return <Empty title="Nothing is kept yet">Work appears here once the checks let it through.</Empty>;
  return <Changes {...props} />;
}

function Changes({ run, here }: TabProps) {
  const [box, width] = useWidth();
  const patch = usePatch({ run: run.run, from: run.base, to: run.best });
  const [comments, setComments] = useStored<Draft[]>(`comments ${run.run}`, []);
  const [viewed, setViewed] = useStored<string[]>(`viewed ${run.run}`, []);
  // A file that changes again has to be viewed again.
  const version = ({ path, blob }: FilePatch): string => `${blob} ${path}`;
  const review: Review = {
    findings: findingsOn(run.evidence, run.best),
    isSplit: here.options.view === "split" && width >= NARROWEST_SPLIT,
    comments: { all: comments, set: setComments },
    viewed: {
      has: (file) => viewed.includes(version(file)),
      set: (file, isViewed) =>
        setViewed([...viewed.filter((one) => one !== version(file)), ...(isViewed ? [version(file)] : [])]),
    },
  };
  return (
    <div class="tab reviewing" ref={box}>
      <Loaded from={patch}>
        {(data) => (
          <>
            <Findings patch={data} findings={review.findings} />
            <div class="review">
              <Files patch={data} review={review} canSplit={width >= NARROWEST_SPLIT} />
              <PatchView run={run.run} patch={data} review={review} />
            </div>
            <AskForChanges run={run} patch={data} comments={{ all: comments, set: setComments }} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Files({ patch, review, canSplit }: { patch: Patch; review: Review; canSplit: boolean }) {
  const viewed = patch.files.filter((file) => review.viewed?.has(file));
  return (
    <aside class="stack files" aria-label="Files">
      <div class="toolbar">
        <span class="soft small">
          {viewed.length} of {patch.files.length} viewed
        </span>
        {canSplit && <Choice option="view" choices={VIEWS} />}
      </div>
      <div class="list">
        {inReadingOrder(patch, review.findings).map(([index, file]) => (
          <button key={index} type="button" class="row" title={file.path} onClick={(event) => showFile(event, index)}>
            {viewed.includes(file) && <Icon name="good" />}
            <span class="grow">
              <bdi>{file.path}</bdi>
            </span>
            <Status status={file.status} />
            <Extent {...file} />
          </button>
        ))}
      </div>
    </aside>
  );
}

function AskForChanges(props: { run: Overview; patch: Patch; comments: NonNullable<Review["comments"]> }) {
  const { run, patch } = props;
  const isOutdated = ({ file, blob, removed }: Draft): boolean =>
    !removed && !patch.files.some((one) => one.path === file && one.blob === blob);
  const { all, set } = props.comments;
  const comments = all.filter(({ text }) => text.trim());
  const [text, setText] = useStored(`review ${run.run}`, "");
  const action = useAction(run.run);
  const isAtWork = run.live && run.requests.length === 0;
  const canSend = !action.busy && !isAtWork && (comments.length > 0 || text.trim() !== "");
  const send = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    const sent = comments.map((one) => ({ ...one, blob: undefined, outdated: isOutdated(one) }));
    const reply = canSend && (await action.send("revise", { text, comments: sent, commit: patch.to }));
    if (!reply) return;
    setText("");
    set([]);
    location.hash = href(reply.run ?? run.run);
  };
  return (
    <Section title="Ask for changes">
      <form class="card pad stack" onKeyDown={submitOnControlEnter} onSubmit={send}>
        {comments.map((comment) => (
          <div key={`${comment.file} ${comment.line} ${comment.removed} ${comment.code}`} class="pending">
            <p class="clip">
              <code>{`${comment.file}:${comment.line}`}</code>{" "}
              {isOutdated(comment) && <span class="tag">of an earlier version</span>} {inert(comment.text)}
            </p>
            <button type="button" onClick={() => set(all.filter((one) => one !== comment))}>
              Remove
            </button>
          </div>
        ))}
        <textarea
          rows={3}
          data-key="c"
          aria-label="Comment on the whole change"
          placeholder="Comment on the whole change. To comment on a line, press its number."
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <Problem text={action.error} />
        <div class="toolbar">
          <span class="soft small">
            {isAtWork
              ? "The run is still at work. Your comments are kept until it has stopped."
              : "This starts a new run on this work, with the same checks and limits."}
          </span>
          <button type="submit" class="primary" disabled={!canSend} aria-busy={action.busy}>
            Revise{comments.length > 0 && ` with ${count(comments.length, "comment")}`}
          </button>
        </div>
      </form>
    </Section>
  );
}
