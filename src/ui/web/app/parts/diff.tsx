import { useState } from "preact/hooks";
import { count } from "../../../../sdk/words.ts";
import { figure } from "../../../view/chart.ts";
import type { FilePatch, Patch } from "../../../view/patch.ts";
import { type Resource, useResource } from "../api.ts";
import { query } from "../route.ts";
import { short } from "../words.ts";
import { Loaded } from "./basics.tsx";
import { Icon } from "./icon.tsx";

type Ends = { run: string; from: string; to: string };

export function usePatch({ run, from, to }: Ends, file?: number): Resource<Patch> {
  return useResource(`/runs/${run}/diff${query({ from, to, file })}`, { fixed: true });
}

export function Diff(ends: Ends) {
  return <Loaded from={usePatch(ends)}>{(patch) => <PatchView run={ends.run} patch={patch} />}</Loaded>;
}

export function PatchView({ run, patch: { from, to, total, files } }: { run: string; patch: Patch }) {
  if (total.files === 0) return <p class="card pad soft">No file changed.</p>;
  return (
    <div class="stack patch">
      <p class="soft small">
        {count(total.files, "file")} <Extent {...total} /> from <code>{short(from)}</code> to <code>{short(to)}</code>
      </p>
      {files.map((file, index) => (
        <File key={`${from} ${to} ${index}`} ends={{ run, from, to }} index={index} file={file} />
      ))}
      {total.files > files.length && (
        <p class="notice">
          {figure(total.files - files.length)} more files are not shown. See them all: <Command run={run} to={to} />
        </p>
      )}
    </div>
  );
}

function Command({ run, to }: Omit<Ends, "from">) {
  return <code>{`pawl diff ${run} --commit ${to.slice(0, 12)}`}</code>;
}

function Extent({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="extent">
      <span class="good">+{figure(added)}</span> <span class="bad">−{figure(removed)}</span>
    </span>
  );
}

function File({ ends, index, file }: { ends: Ends; index: number; file: FilePatch }) {
  const [open, setOpen] = useState(file.lines !== undefined);
  return (
    <details class="file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="next" />
        <span class="path">{file.path}</span>
        <Extent {...file} />
      </summary>
      {open && (file.lines ? <Lines ends={ends} file={file} /> : <LateLines ends={ends} index={index} />)}
    </details>
  );
}

function LateLines({ ends, index }: { ends: Ends; index: number }) {
  return (
    <Loaded from={usePatch(ends, index)}>
      {({ files }) => files[index] && <Lines ends={ends} file={files[index]} />}
    </Loaded>
  );
}

function Lines({ ends, file: { lines = [], cut, opaque } }: { ends: Ends; file: FilePatch }) {
  let [before, after] = [0, 0];
  const rows = lines.map((line, at) => {
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = { "+": "added", "-": "removed", " ": "same" }[line.charAt(0)] ?? "hunk";
    return (
      <div key={at} class={kind}>
        <i data-line={kind === "removed" || kind === "same" ? before++ : ""} />
        <i data-line={kind === "added" || kind === "same" ? after++ : ""} />
        <span>{line}</span>
      </div>
    );
  });
  return (
    <>
      <div class="lines">{rows}</div>
      {opaque && <p class="notice">This file is binary, or over 2 MB, so its change is not shown.</p>}
      {!opaque && !cut && lines.length === 0 && <p class="pad soft">An empty file.</p>}
      {cut && (
        <p class="notice">
          Part of this change is left out. See it whole: <Command {...ends} />
        </p>
      )}
    </>
  );
}
