import { useEffect, useMemo, useState } from "preact/hooks";
import type { Finding } from "../../../../sdk/nouns.ts";
import { count } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import { rowsOf } from "../../../view/diff-rows.ts";
import type { FilePatch, Patch } from "../../../view/patch.ts";
import { token } from "../api.ts";
import { Loaded } from "../parts/basics.tsx";
import { Icon } from "../parts/icon.tsx";
import { query } from "../route.ts";
import { capital } from "../words.ts";
import { Lines } from "./lines.tsx";
import { type Ends, isAbout, numberFor, type Review, usePatch } from "./review.ts";

const TONES = { added: "good", deleted: "bad", renamed: "busy" };
/** In lines. */
const [USUAL_CONTEXT, MOST_CONTEXT, FURTHEST_FINDING] = [3, 1000, 200];

/** A diff by itself, as for a lap or a step. */
export function Diff(ends: Ends) {
  return <Loaded from={usePatch(ends)}>{(patch) => <PatchView run={ends.run} patch={patch} />}</Loaded>;
}

/** Files that have a finding come first. Each keeps its index, by which the server knows it. */
export function inReadingOrder({ files }: Patch, findings: Finding[]): [index: number, file: FilePatch][] {
  const rank = (file: FilePatch): number => Number(!findings.some((finding) => isAbout(file, finding)));
  return [...files.entries()].sort(([, a], [, b]) => rank(a) - rank(b));
}

export function PatchView({ run, patch, review = { findings: [] } }: { run: string; patch: Patch; review?: Review }) {
  const { from, to, total, files } = patch;
  if (total.files === 0) return <p class="card pad soft">No file changed.</p>;
  return (
    <div class="stack patch">
      <p class="soft small">
        {count(total.files, "file")} <Extent {...total} />
      </p>
      {inReadingOrder(patch, review.findings).map(([index, file]) => (
        <File key={`${from} ${to} ${index}`} ends={{ run, from, to }} {...{ index, file, review }} />
      ))}
      {total.files > files.length && (
        <p class="notice">
          {count(total.files - files.length, "more file")} not shown. <Whole run={run} from={from} to={to} />
        </p>
      )}
    </div>
  );
}

export function Status({ status }: Pick<FilePatch, "status">) {
  return status === "modified" ? null : <span class={`badge plain ${TONES[status]}`}>{capital(status)}</span>;
}

export function Extent({ added, removed, opaque }: Pick<FilePatch, "added" | "removed"> & { opaque?: boolean }) {
  if (opaque) return <span class="extent soft">binary</span>;
  return (
    <span class="extent">
      <span class="good">+{figure(added)}</span> <span class="bad">−{figure(removed)}</span>
    </span>
  );
}

function Whole({ run, from, to }: Ends) {
  return (
    <a href={`/api/runs/${run}/diff.txt${query({ from, to, token })}`} target="_blank" rel="noreferrer">
      See it whole
    </a>
  );
}

interface FileProps {
  ends: Ends;
  index: number;
  file: FilePatch;
  review: Review;
}

function File(props: FileProps) {
  const { index, file, review } = props;
  const isViewed = review.viewed?.has(file) ?? false;
  const hasNotes = [...review.findings, ...(review.comments?.all ?? [])].some((note) => isAbout(file, note));
  const opensByItself = !isViewed && (file.lines !== undefined || hasNotes);
  const [isOpen, setOpen] = useState(opensByItself);
  useEffect(() => setOpen(opensByItself), [isViewed]);
  return (
    <div class="file" data-file={index}>
      <div class="file-head">
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <Icon name="next" />
          <span class="path">{file.oldPath ? `${file.oldPath} → ${file.path}` : file.path}</span>
        </button>
        <Status status={file.status} />
        <Extent {...file} />
        {review.viewed && (
          <label class="tick small">
            <input
              type="checkbox"
              aria-label={`Viewed ${file.path}`}
              checked={isViewed}
              onChange={(event) => review.viewed?.set(file, event.currentTarget.checked)}
            />
            Viewed
          </label>
        )}
      </div>
      {isOpen && (file.lines ? <Body {...props} /> : <LateBody {...props} />)}
    </div>
  );
}

function LateBody(props: FileProps) {
  return (
    <Loaded from={usePatch(props.ends, props.index)}>
      {({ files }) => <Body {...props} file={files.find(({ path }) => path === props.file.path) ?? props.file} />}
    </Loaded>
  );
}

/** The usual few lines around each change, or more where a finding lies further out or the reader asks. */
function Body(props: FileProps) {
  const { file, review } = props;
  const [asked, setAsked] = useState(USUAL_CONTEXT);
  const needed = useMemo(() => contextFor(file, review.findings), [file, review.findings]);
  const context = Math.max(asked, needed);
  const canWiden =
    ["modified", "renamed"].includes(file.status) &&
    file.added + file.removed > 0 &&
    !file.cut &&
    context < MOST_CONTEXT;
  return (
    <>
      {context > USUAL_CONTEXT ? <Wider {...props} context={context} /> : <Shown {...props} />}
      {canWiden && (
        <button type="button" class="quiet widen" onClick={() => setAsked(Math.min(MOST_CONTEXT, context * 4 + 10))}>
          Show more lines
        </button>
      )}
    </>
  );
}

function contextFor(file: FilePatch, findings: Finding[]): number {
  const own = findings.filter((finding) => isAbout(file, finding));
  const rows = own.length > 0 ? rowsOf(file.lines ?? []) : [];
  const distances = own.map((finding) =>
    Math.min(...rows.map((row) => Math.abs((numberFor(finding, row) ?? Number.POSITIVE_INFINITY) - finding.line))),
  );
  return USUAL_CONTEXT + Math.max(0, ...distances.filter((distance) => distance <= FURTHEST_FINDING));
}

function Wider({ context, ...props }: FileProps & { context: number }) {
  const wide = usePatch(props.ends, props.index, context).data?.files.find(({ path }) => path === props.file.path);
  // More unchanged lines must not push a changed one over the limit.
  return <Shown {...props} file={wide?.lines && !wide.cut ? wide : props.file} />;
}

function Shown({ ends, file, review }: FileProps) {
  const { lines = [], cut, opaque, status } = file;
  const nothing = opaque ? "This file is binary." : status === "renamed" ? "Only its name changed." : "An empty file.";
  return (
    <>
      <Lines file={file} review={review} />
      {!cut && (opaque || lines.length === 0) && <p class="pad soft">{nothing}</p>}
      {cut && (
        <p class="notice">
          Part of this change is left out. <Whole {...ends} />
        </p>
      )}
    </>
  );
}
