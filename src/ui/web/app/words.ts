import { formatAmount } from "../../../sdk/budget.ts";
import { formatDuration } from "../../../sdk/duration.ts";
import { type LimitWithFlag, nameInWords } from "../../../sdk/limits.ts";
import { inert } from "../../../sdk/words.ts";
import { figure } from "../../view/chart.ts";
import type { RunSummary } from "../overview.ts";
import type { VerdictFigures } from "../reads.ts";

export type Tone = "good" | "bad" | "warn" | "busy" | "ask" | "calm";

/** Phases, verdicts, outcomes and the states of units and steps. */
const STATUSES: Record<string, [Tone, string?]> = {
  satisfied: ["good"],
  pass: ["good", "Passing"],
  kept: ["good"],
  done: ["good", "Landed"],
  approved: ["good"],
  answered: ["good"],
  merged: ["good"],
  partly_merged: ["good"],
  to_read: ["warn", "Read this"],
  unknown: ["warn", "Outcome unknown"],
  expired: ["warn"],
  refused: ["warn"],
  finished: ["good"],
  running: ["busy"],
  needs_human: ["ask", "Needs you"],
  waiting: ["ask"],
  fail: ["bad", "Failing"],
  failed: ["bad"],
  error: ["bad"],
  conflict: ["bad"],
  blocked: ["warn"],
  budget_exceeded: ["warn", "Out of budget"],
  no_progress: ["warn"],
  interrupted: ["warn"],
  rolled_back: ["warn"],
  not_landed: ["warn"],
  undone: ["warn"],
  rejected: ["warn"],
  cut: ["warn", "Cut short"],
};

export const toneOf = (status: string): Tone => STATUSES[status]?.[0] ?? "calm";
export const labelOf = (status: string): string => STATUSES[status]?.[1] ?? capital(status.replaceAll("_", " "));
export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const folderOf = (root: string): string => inert(root.split("/").at(-1) ?? root);
export const short = (commit: string): string => commit.slice(0, 8);
export const labelOfLimit = (name: LimitWithFlag): string => capital(nameInWords(name));
export const amountOf = (name: LimitWithFlag, amount: number): string => formatAmount(name, amount, figure);

export function figuresOf({ score, tests }: VerdictFigures): string {
  const parts = [score !== undefined && figure(score), tests && `${tests.passed}/${tests.passed + tests.failed}`];
  return parts.filter(Boolean).join(" · ");
}

export function ago(time: number, now: number): string {
  const minutes = Math.floor((now - time) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

export function elapsed(ms: number): string {
  return formatDuration(Math.max(0, Math.floor(ms / 1000) * 1000));
}

/** A run's badge. What has become of a stopped run matters more than how it stopped. */
export function statusOfRun({
  phase,
  merged,
  mergedWithout,
  revisedBy,
  hasExpired,
  unknownAction,
}: RunSummary): string {
  if (phase === "running") return phase;
  if (unknownAction && phase !== "needs_human") return "unknown";
  if (revisedBy) return merged ? "merged" : "revised";
  if (phase === "needs_human") return hasExpired ? "expired" : phase;
  return merged ? "merged" : mergedWithout ? "partly_merged" : phase;
}
