import { Fragment } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Finding } from "../../../../sdk/nouns.ts";
import { inert } from "../../../../sdk/words.ts";
import { type Row, rowsOf, sideBySide } from "../../../view/diff-rows.ts";
import type { FilePatch } from "../../../view/patch.ts";
import { type Piece, piecesOf } from "./highlight.ts";
import { type Draft, FINDING_TITLES, isAbout, numberFor, type Review } from "./review.ts";

const MARKS = { added: "+", removed: "-", same: " ", hunk: "" };

/** One file's lines, with each finding and comment under its own. */
export function Lines({ file, review }: { file: FilePatch; review: Review }) {
  const { path, lines = [] } = file;
  const rows = useMemo(() => rowsOf(lines), [lines]);
  const pieces = useMemo(() => piecesOf(path, rows), [path, rows]);
  const findings = review.findings.filter((finding) => isAbout(file, finding));
  const rowOf = (finding: Finding): Row | undefined => rows.find((row) => numberFor(finding, row) === finding.line);
  const places = new Map(findings.map((finding) => [finding, rowOf(finding)]));
  const notesOn = (row?: Row) =>
    findings
      .filter((finding) => places.get(finding) === row)
      .map((finding, at) => <Note key={at} finding={finding} isAtLine={Boolean(row)} />);
  const under = (row?: Row) =>
    row && (
      <>
        {notesOn(row)}
        {review.comments && <Comment file={file} row={row} comments={review.comments} />}
      </>
    );
  const first = rows.find(({ kind }) => kind !== "hunk");
  const line = (row: Row | undefined, side?: "before" | "after") =>
    row ? (
      <Line
        {...{ file, row, side }}
        pieces={pieces.get(row) ?? []}
        comments={review.comments}
        isFirst={row === first}
      />
    ) : (
      <div class="gap" />
    );
  const isSplit = review.isSplit && file.status !== "added" && file.status !== "deleted";
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only moves the focus between the buttons inside it
    <div class="lines" onKeyDown={moveBetweenLines}>
      {notesOn(undefined)}
      {isSplit
        ? sideBySide(rows).map(([old, now], at) => (
            <Fragment key={at}>
              {old?.kind === "hunk" ? (
                line(old)
              ) : (
                <div class="sides">
                  {line(old, "before")}
                  {line(now, "after")}
                </div>
              )}
              {under(old)}
              {now !== old && under(now)}
            </Fragment>
          ))
        : rows.map((row, at) => (
            <Fragment key={at}>
              {line(row)}
              {under(row)}
            </Fragment>
          ))}
    </div>
  );
}

interface LineProps extends Pick<Review, "comments"> {
  file: FilePatch;
  row: Row;
  pieces: Piece[];
  /** In a split view, the side that it is drawn on. */
  side?: "before" | "after";
  isFirst: boolean;
}

function Line({ file, row, pieces, side, comments, isFirst }: LineProps) {
  const numbers = (side ? [side] : (["before", "after"] as const)).map((one) => <i key={one} data-line={row[one]} />);
  const place = placeOf(file, row);
  const open = (): void => {
    if (!comments?.all.some((one) => isSamePlace(one, place))) comments?.set([...comments.all, place]);
  };
  return (
    <div class={`line ${row.kind}`}>
      {comments && row.kind !== "hunk" ? (
        <button
          type="button"
          class="numbers"
          tabIndex={isFirst ? 0 : -1}
          aria-label={labelOf(place)}
          title="Comment on this line"
          onClick={open}
        >
          {numbers}
        </button>
      ) : (
        <span class="numbers">{numbers}</span>
      )}
      <span class="text">
        <span class="sign">{MARKS[row.kind]}</span>
        {pieces.map(({ text, class: name, isChanged }, at) => {
          if (isChanged)
            return (
              <mark key={at} class={name}>
                {text}
              </mark>
            );
          return name ? (
            <span key={at} class={name}>
              {text}
            </span>
          ) : (
            text
          );
        })}
      </span>
    </div>
  );
}

function Note({ finding: { kind, line, message }, isAtLine }: { finding: Finding; isAtLine: boolean }) {
  return (
    <p class="notice finding" data-finding={line} tabIndex={-1}>
      <strong>
        {FINDING_TITLES[kind]}
        {isAtLine ? "" : `, at line ${line}`}.
      </strong>{" "}
      {inert(message)}
    </p>
  );
}

function Comment({ file, row, comments }: { file: FilePatch; row: Row; comments: NonNullable<Review["comments"]> }) {
  const place = placeOf(file, row);
  const own = row.kind === "hunk" ? undefined : comments.all.find((one) => isSamePlace(one, place));
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (own?.text === "") field.current?.focus();
  }, [Boolean(own)]);
  if (!own) return null;
  return (
    <div class="comment">
      <textarea
        ref={field}
        rows={2}
        aria-label={labelOf(place)}
        placeholder="What should change here?"
        value={own.text}
        onInput={({ currentTarget: { value } }) =>
          comments.set(comments.all.map((one) => (one === own ? { ...one, text: value } : one)))
        }
      />
      <button type="button" onClick={() => comments.set(comments.all.filter((one) => one !== own))}>
        Remove
      </button>
    </div>
  );
}

function placeOf({ path, blob }: FilePatch, { kind, before = 1, after, text }: Row): Draft {
  return {
    file: path,
    blob,
    line: after ?? before,
    removed: kind === "removed" || undefined,
    code: text.slice(0, 500),
    text: "",
  };
}

function isSamePlace(one: Draft, other: Draft): boolean {
  return one.file === other.file && one.line === other.line && one.removed === other.removed && one.code === other.code;
}

function labelOf({ file, line, removed }: Draft): string {
  return `Comment on ${removed ? "removed " : ""}line ${line} of ${file}`;
}

/** A file is one stop for Tab, and the arrow keys go through its lines. */
function moveBetweenLines(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("button.numbers")];
  const at = buttons.indexOf(event.target as HTMLElement);
  if (!step || at < 0) return;
  event.preventDefault();
  buttons[at + step]?.focus();
}
