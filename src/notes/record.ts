/** Writes the record: the run's history as files that an agent may read. It shows only the status and counts of a hidden check. */
import { appendFileSync, closeSync, existsSync, openSync, readFileSync, readSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { lookAt, writeOver, writeWhole } from "../git/files.ts";
import { describeResult } from "../sdk/brief.ts";
import { clipped } from "../sdk/fit.ts";
import type { Verdict } from "../sdk/nouns.ts";
import { dollars, inert, listed, oneLine } from "../sdk/words.ts";
import type { RunContext } from "../workspace/run-context.ts";
import type { Step } from "../workspace/step.ts";
import { type Fact, factOf, type PendingFacts } from "./facts.ts";

/** How far the record has got: the last event written, and the length of the log at that point. */
interface Bookmark {
  seq: number;
  size: number;
  open: PendingFacts;
}

const LOG = "log.md";
const LARGEST_DIFF = 200_000;

/** Adds what has happened since the last time, so a lap costs the same however long the run. */
export function updateRecord({ runContext, read }: Step): Promise<void> {
  return runContext.turns.take("record", async () => {
    const log = join(runContext.record, LOG);
    const path = join(runContext.places.run, "record.json");
    const mark = bookmarkAt(path, lookAt(log)?.size ?? 0);
    // Lines past the bookmark are from a try that crashed, and are about to be written again.
    appendFileSync(log, "");
    truncateSync(log, mark.size);
    const lines: string[] = [];
    for (const entry of read(mark.seq)) {
      const fact = factOf(entry, mark.open);
      if (fact) lines.push(`- ${oneLine(inert(await describeFact(runContext, fact, entry.seq)), 1500)}\n`);
      mark.seq = entry.seq;
    }
    appendFileSync(log, lines.join(""));
    writeOver(path, JSON.stringify({ ...mark, size: lookAt(log)?.size ?? 0 }));
  });
}

/** Neither file is flushed. If a power cut left them out of step, the record is written again from the start. */
function bookmarkAt(path: string, logSize: number): Bookmark {
  const text = existsSync(path) ? readFileSync(path, "utf8").trimEnd() : "";
  const mark = text.endsWith("}") ? (JSON.parse(text) as Bookmark) : undefined;
  return mark && mark.size <= logSize ? mark : { seq: 0, size: 0, open: { dollars: {}, laps: {} } };
}

/** The last whole lines of the log, in at most `most` bytes. */
export function latestInRecord({ record }: RunContext, most: number): string {
  const skipped = Math.max(0, (lookAt(join(record, LOG))?.size ?? 0) - most);
  const [descriptor, buffer] = [openSync(join(record, LOG), "r"), Buffer.alloc(most)];
  const text = buffer.toString("utf8", 0, readSync(descriptor, buffer, 0, most, skipped));
  closeSync(descriptor);
  return skipped > 0 ? text.slice(text.indexOf("\n") + 1) : text;
}

async function describeFact(runContext: RunContext, fact: Fact, seq: number): Promise<string> {
  if (fact.kind === "verdict") return describeVerdict(runContext, fact.verdict, seq);
  if (fact.kind === "own_session") return `${fact.key} ran, for ${dollars(fact.dollars)}`;
  const lap = fact.kind !== "keep" && fact.lap !== undefined && `lap ${fact.lap}${fact.unit ? ` (${fact.unit})` : ""}`;
  if (fact.kind === "session") {
    const { roles, from, to, changed, tampered, said } = fact;
    return sentences(
      `${lap || fact.key}: ${roles.join()} ran, for ${dollars(fact.dollars)}`,
      from !== to && `It changed ${listed(changed, 8)} (git diff ${short(from)} ${short(to)})`,
      tampered.length > 0 && `Protected, so put back: ${listed(tampered)}`,
      said && `It said: "${said}"`,
    );
  }
  const outcome = `${lap || short(fact.to)}: ${fact.outcome.replace("_", " ")}${fact.why ? `, because ${fact.why}` : ""}`;
  if (fact.outcome !== "rolled_back" || !runContext.store.has(fact.from) || !runContext.store.has(fact.to))
    return sentences(outcome);
  const name = `dead-ends/${fact.kind === "lap" ? `lap-${Number(fact.lap)}-` : ""}${short(fact.to)}.diff`;
  const diff = await runContext.store.git.bytes(["-c", "core.bigFileThreshold=1m", "diff", fact.from, fact.to]);
  writeWhole(join(runContext.record, name), clipped(`${diff}`, LARGEST_DIFF));
  return sentences(outcome, `See ${name}`);
}

function describeVerdict(runContext: RunContext, verdict: Verdict, seq: number): string {
  const { check, commit, status, tests, hidden, reason, evidence, broke } = verdict;
  const figures = describeResult(hidden ? { tests } : verdict);
  const line = `check ${check} on ${short(commit)}: ${[status, figures].filter(Boolean).join(", ")}`;
  if (hidden) return sentences(line, "It is hidden");
  if (status === "pass" || !evidence) return sentences(line, status !== "pass" && reason);
  writeWhole(join(runContext.record, `checks/${seq}.txt`), `${evidence}\n`);
  const broken =
    broke !== undefined && broke.names.length > 0 && `It broke: ${oneLine(listed(broke.names, 3, broke.count), 600)}`;
  return sentences(`${line} (${oneLine(reason, 200)})`, broken, `See checks/${seq}.txt`);
}

function sentences(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join(". ");
}

function short(commit: string): string {
  return commit.slice(0, 12);
}
