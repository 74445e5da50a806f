import { countLost, describeFinding, placeOf } from "../../../../sdk/behaviour.ts";
import type { Evidence } from "../../../../sdk/nouns.ts";
import { count, inert, listed } from "../../../../sdk/words.ts";
import { isAboutCode, proofLines, stateOfLosses } from "../../../view/evidence.ts";
import { capital } from "../words.ts";
import { Section } from "./basics.tsx";
import { Prose } from "./prose.tsx";

/** What the work did to the tests, and what they prove. */
export function Tests({ evidence }: { evidence: Evidence }) {
  const { added, changed, lost, reasons } = evidence;
  const names = [...lost.gone.names, ...lost.rewritten.names];
  const lines = [
    ...proofLines(evidence),
    ...(evidence.findings ?? []).filter(isAboutCode).map((finding) => `suspect: ${describeFinding(finding)}`),
    added.count > 0 && `${count(added.count, "test")} added: ${listed(added.names, 8, added.count)}`,
    countLost(lost) > 0 && `a change of behaviour (${stateOfLosses(evidence)}): ${listed(names, 20, countLost(lost))}`,
  ].filter((line) => typeof line === "string");
  if (lines.length + reasons.length + changed.count === 0) return null;
  return (
    <Section title="Tests">
      <div class="card pad stack prose">
        {lines.map((line) => (
          <p key={line}>{inert(capital(line))}</p>
        ))}
        {reasons.map((reason) => (
          <Prose key={reason} text={`The agent's reason: ${reason}`} />
        ))}
        {changed.count > 0 && (
          <p>{count(changed.count, "file")} of tests or settings changed in ways that a person should read:</p>
        )}
        {changed.files.map((file) => (
          <pre key={`${file.file}\n${file.diff}`}>{inert(`${placeOf(file)}\n${file.diff}`)}</pre>
        ))}
      </div>
    </Section>
  );
}
