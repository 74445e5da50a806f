/** The list of findings above a diff, each of which leads to its place. */
import { useState } from "preact/hooks";
import type { Finding } from "../../../../sdk/nouns.ts";
import { count, inert } from "../../../../sdk/words.ts";
import type { Patch } from "../../../view/patch.ts";
import { Mark, Section } from "../parts/basics.tsx";
import { FINDING_TITLES, isAbout } from "./review.ts";

const FINDINGS_AT_FIRST = 6;

export function Findings({ patch, findings }: { patch: Patch; findings: Finding[] }) {
  const [most, setMost] = useState(FINDINGS_AT_FIRST);
  if (findings.length === 0) return null;
  return (
    <Section title="Look at these first">
      <div class="list">
        {findings.slice(0, most).map((finding, at) => {
          const index = patch.files.findIndex((file) => isAbout(file, finding));
          const content = (
            <>
              <Mark status="to_read" />
              <span class="grow wrap">
                <strong>{FINDING_TITLES[finding.kind]}.</strong> {inert(finding.message)}
              </span>
              <span class="mono soft">{inert(`${finding.file}:${finding.line}`)}</span>
            </>
          );
          return index < 0 ? (
            <p key={at} class="row finding-row">
              {content}
            </p>
          ) : (
            <button
              key={at}
              type="button"
              class="row finding-row"
              onClick={(event) => showFile(event, index, finding.line)}
            >
              {content}
            </button>
          );
        })}
        {findings.length > most && (
          <button type="button" class="row more" onClick={() => setMost(findings.length)}>
            Show {count(findings.length - most, "more finding")}
          </button>
        )}
      </div>
    </Section>
  );
}

/** Opens a file of the diff that this click was in, and moves to it, or to its finding at `line`. */
export function showFile({ currentTarget }: Event, index: number, line?: number): void {
  const file = (currentTarget as HTMLElement)
    .closest(".reviewing")
    ?.querySelector<HTMLElement>(`[data-file="${index}"]`);
  const note = file?.querySelector<HTMLElement>(`[data-finding="${line}"]`);
  const toggle = file?.querySelector<HTMLElement>("[aria-expanded]");
  if (toggle?.ariaExpanded === "false") toggle.click();
  (note ?? file)?.scrollIntoView({ block: note ? "center" : "start" });
  (note ?? toggle)?.focus({ preventScroll: true });
}
