/** The parts of a report that a reviewer reads first: what the agent says that it did, and what the tests show. */
import { countLost, describeUnproved, placeOf } from "../../../sdk/behaviour.ts";
import { fenced, sections } from "../../../sdk/brief.ts";
import type { Evidence, Finding, Sample } from "../../../sdk/nouns.ts";
import { count, inert } from "../../../sdk/words.ts";
import { proofLines, stateOfLosses } from "../evidence.ts";
import { visible } from "../visible.ts";
import type { RunHistory } from "./history.ts";
import { bullets, code, heading, words } from "./markdown.ts";

const MOST_DIFFS = 12;

export function ownAccount({ tries }: RunHistory): string | undefined {
  const kept = tries.filter(({ outcome, said }) => outcome === "kept" && said);
  const lines = kept.map(
    ({ label, unit, said }) => `${unit === undefined ? label : code(unit, 60)}: ${words(said, 400)}`,
  );
  return heading(
    "The agent's own account",
    lines.length > 0 && "In its own words, which nothing checked.",
    bullets(lines, 50),
  );
}

/** The evidence of a run's report and pull request, and of `pawl verify`. `reproduce` gives a command that shows a finding. */
export function evidenceDocument(
  evidence: Evidence | undefined,
  reproduce: (finding: Finding) => string,
): string | undefined {
  if (!evidence) return undefined;
  const { added, unproved, proof, findings = [] } = evidence;
  const proofs = proofLines(evidence, (name) => code(name, 120), 10);
  const onlyChecks = proof === "checks" && proofs.length === 0 && !evidence.interim;
  const lines = findings.map(
    (one) =>
      `**${one.kind}** ${code(`${one.file}:${one.line}`)} ${code(one.message, 500)} To see it: ${code(reproduce(one), 1000)}`,
  );
  return sections(
    heading(
      "Proof",
      onlyChecks ? "The checks pass, and nothing more was asked." : bullets(proofs, 6),
      unproved.length > 0 &&
        sections("The agent's reason:", fenced(inert(unproved.map(describeUnproved).join("\n")), 3000)),
    ),
    heading("Findings", bullets(lines, 40)),
    heading("Tests added", added.count > 0 ? listOf(added) : "None."),
    heading(
      "Tests changed",
      changes(evidence) ||
        "None: every test and setting of the start is as it was, but for new tests, imports and layout.",
    ),
  );
}

function changes(evidence: Evidence): string {
  const { lost, changed, reasons } = evidence;
  const reason = reasons.length > 0 ? sections("The agent's reason:", fenced(inert(reasons.join("\n\n")), 3000)) : "";
  const losses = [
    `**A change of behaviour (${stateOfLosses(evidence)}).** ${count(countLost(lost), "test")} of the start no longer ${countLost(lost) === 1 ? "holds" : "hold"}:`,
    [listOf(lost.gone, " no longer runs"), listOf(lost.rewritten, " passes only as rewritten")]
      .filter(Boolean)
      .join("\n"),
    reason || "No reason was given.",
  ];
  const diffs = changed.files
    .slice(0, MOST_DIFFS)
    .map((file) => sections(code(placeOf(file)), fenced(file.diff.split("\n").map(visible).join("\n"), 2100)));
  const others = changed.files.slice(MOST_DIFFS).map((file) => code(placeOf(file)));
  const unlisted = changed.count > changed.files.length ? [`and ${changed.count - changed.files.length} more`] : [];
  return sections(
    ...(countLost(lost) > 0 ? losses : [reason]),
    changed.count > 0 ? "Running the tests cannot show that one was weakened, so read these changes:" : undefined,
    ...diffs,
    bullets([...others, ...unlisted], 20),
  );
}

function listOf({ count: all, names }: Sample, ending = ""): string {
  const shown = names.slice(0, 30);
  const more =
    all > shown.length
      ? [`${count(all - shown.length, shown.length > 0 ? "more test" : "test")}${ending && `, which${ending}`}`]
      : [];
  return bullets([...shown.map((name) => code(name, 160) + ending), ...more], 31);
}
