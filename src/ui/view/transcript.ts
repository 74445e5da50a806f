import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { adapterFor } from "../../agents/adapters.ts";
import { meaning } from "../../agents/command.ts";
import { parseJson } from "../../agents/json.ts";
import type { Report, ReportedUsage } from "../../agents/report.ts";
import { excerpt } from "../../sdk/words.ts";

/** A file's beginning and end. `omitted` counts the bytes between them. */
export interface Excerpt {
  text: string;
  omitted: number;
}

export type Turn = { kind: "text"; text: string } | { kind: "tool"; name: string; text: string };

const [HEAD, TAIL] = [64 * 1024, 192 * 1024];
const MOST_TURNS = 1000;

export function excerptOf(path: string): Excerpt | undefined {
  if (!existsSync(path)) return undefined;
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const read = (from: number, length: number): string => {
      const buffer = Buffer.alloc(length);
      return buffer.toString("utf8", 0, readSync(file, buffer, 0, length, from));
    };
    const omitted = Math.max(0, size - HEAD - TAIL);
    if (omitted === 0) return { text: read(0, size), omitted };
    return { text: `${read(0, HEAD)}\n[... ${omitted} bytes left out ...]\n${read(size - TAIL, TAIL)}`, omitted };
  } finally {
    closeSync(file);
  }
}

/** What an agent said and which tools it called, read by the adapter that read it live. `agent` is its label. */
export function turnsOf(transcript: string, agent: string): Turn[] {
  const adapter = adapterFor(agent.match(/^(\w+)( \(.*\))?$/)?.[1]);
  const read = (line: string): (Report | ReportedUsage)[] => {
    const event = adapter && parseJson(line);
    try {
      return adapter && event ? adapter.read(event) : [meaning(line)];
    } catch {
      return [{ type: "text", text: line, as: "line" }];
    }
  };
  const turns: Turn[] = [];
  for (const said of transcript.trimEnd().split("\n").flatMap(read)) {
    const last = turns.at(-1);
    if (said.type === "tool") {
      const input = typeof said.input === "string" ? said.input : JSON.stringify(said.input ?? "");
      turns.push({ kind: "tool", name: said.name, text: excerpt(input, 600) });
    }
    if (said.type !== "text") continue;
    if (last?.kind === "text" && said.as !== "message") last.text += said.as === "line" ? `\n${said.text}` : said.text;
    else if (said.text.trim()) turns.push({ kind: "text", text: said.text });
  }
  const over = turns.length - MOST_TURNS;
  if (over > 1) turns.splice(MOST_TURNS / 4, over, { kind: "text", text: `[... ${over} turns left out ...]` });
  return turns;
}
