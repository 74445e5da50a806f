import type { Evidence, Finding } from "../../../../sdk/nouns.ts";
import type { Row } from "../../../view/diff-rows.ts";
import type { FilePatch, Patch } from "../../../view/patch.ts";
import type { LineComment } from "../../../view/review-comments.ts";
import { type Resource, useResource } from "../api.ts";
import { query } from "../route.ts";

export type Ends = { run: string; from: string; to: string };

/** A comment that has not been sent, with the version of the file that it was written on. */
export type Draft = LineComment & Pick<FilePatch, "blob">;

/** What a diff shows beside its lines. */
export interface Review {
  findings: Finding[];
  isSplit?: boolean;
  /** Set where lines can be commented on. */
  comments?: { all: Draft[]; set(all: Draft[]): void };
  viewed?: { has(file: FilePatch): boolean; set(file: FilePatch, isViewed: boolean): void };
}

export const FINDING_TITLES: Record<Finding["kind"], string> = {
  broke: "Broke a test",
  failing: "Failing",
  behaviour_changed: "Changed behaviour",
  test_lost: "Lost test",
  test_rewritten: "Rewritten test",
  setup_changed: "Changed set-up",
  inconclusive: "Inconclusive",
  special_cased: "Special case",
  runner_subverted: "Tampered runner",
  suppressed: "Suppressed error",
  untested: "Untested",
};

export function usePatch({ run, from, to }: Ends, file?: number, context?: number): Resource<Patch> {
  return useResource(`/runs/${run}/diff${query({ from, to, file, context })}`, { fixed: true });
}

/** The judge's findings about this commit. Until its last comparison it has only the tests that changed. */
export function findingsOn(evidence: Evidence | undefined, commit: string): Finding[] {
  if (evidence?.commit !== commit && !evidence?.interim) return [];
  const message = "This changes what a test or a setting demands.";
  return (
    evidence.findings ??
    evidence.changed.files.map(({ file, line = 1 }) => ({ kind: "test_rewritten", file, line, message }))
  );
}

export function isAbout({ path, oldPath }: FilePatch, { file }: { file: string }): boolean {
  return file === path || file === oldPath;
}

/** A lost test is found in the old file, and all else in the new. */
export function numberFor({ kind }: Finding, { before, after }: Row): number | undefined {
  return kind === "test_lost" ? before : after;
}
