/** What `pawl verify` found, for a terminal, for a pull request, for a program and for a code scanner. */
import type { ExtraRun } from "../../judge/run-allowance.ts";
import type { Verified } from "../../runs/verify.ts";
import { sections } from "../../sdk/brief.ts";
import type { Finding } from "../../sdk/nouns.ts";
import { summarise } from "../../sdk/protocol.ts";
import { count, oneLine, quoted } from "../../sdk/words.ts";
import { proofLines } from "./evidence.ts";
import { code, heading, table } from "./report/markdown.ts";
import { evidenceDocument } from "./report/tests.ts";

export const VERIFY_EXIT_CODES = { verified: 0, failed: 1, needs_human: 6 };

const NOT_TRIED: Record<ExtraRun, string> = {
  parts: "its other files were not searched for assertions of the checks",
  assertions: "not every kind of assertion was seen to fail",
  proof: "its tests were not run on the old code",
};
const NOTHING_PROVED = "no test was seen to show what this change does";

/** The command that shows a finding, given the arguments that say what to verify. */
export function reproducing(args: string[]): (finding: Finding) => string {
  return ({ file, line }) => ["pawl", "verify", ...args, `--show=${file}:${line}`].map(quoted).join(" ");
}

export function levelOf({ kind }: Finding): "error" | "warning" | "note" {
  return kind === "untested" ? "note" : kind === "broke" || kind === "failing" ? "error" : "warning";
}

export function conclusionOf({ result, evidence, changedFiles }: Verified): string {
  const open = evidence.findings.filter(({ kind }) => kind !== "untested").length;
  if (result === "failed") return "the checks do not pass with this change";
  if (result === "needs_human")
    return `the checks pass as delivered, and a person should look at ${count(open, "finding")}`;
  return changedFiles === 0
    ? "the checks pass, and nothing differs from the base"
    : "the checks pass, no test is lost, and nothing was found";
}

function notTriedLine(extra: ExtraRun): string {
  return `${NOT_TRIED[extra]}, because --budget 0 leaves no run for that`;
}

/** Rows of a label and a text. */
export function proofRows({ evidence, untested, changedFiles, notTried }: Verified): [label: string, text: string][] {
  const proofs = [...proofLines(evidence), ...notTried.map(notTriedLine)];
  const lines = proofs.length > 0 || changedFiles === 0 ? proofs : [NOTHING_PROVED];
  return [...lines, ...hunkLines(untested, evidence.findings)].map((line) => ["proof", line]);
}

function hunkLines(untested: Verified["untested"], findings: Finding[]): string[] {
  if (!untested?.hunks) return [];
  const { hunks, tried } = untested;
  const noticed = tried - findings.filter(({ kind }) => kind === "untested").length;
  const left = tried < hunks ? `, and there was no time for ${hunks - tried} more` : "";
  return [`the checks notice ${noticed} of ${count(tried, "hunk")} being undone${left}`];
}

export function verificationJson(verified: Verified): object {
  const { result, base, commit, verdicts, untested, args, runs, notTried } = verified;
  const { findings, proved, fixed, added } = verified.evidence;
  const withCommands = findings.map(({ shownBy: _, ...finding }) => ({
    ...finding,
    reproduce: reproducing(args)(finding),
  }));
  return {
    result,
    base,
    commit,
    proved,
    fixed,
    added,
    findings: withCommands,
    hunks: untested,
    runs,
    notTried,
    verdicts: verdicts.map(summarise),
  };
}

export function verificationMarkdown(verified: Verified): string {
  const { result, base, commit, evidence, verdicts, untested, args } = verified;
  const rows = verdicts.map(({ check, status, tests }) => [
    code(check),
    status,
    tests ? `${tests.passed} of ${tests.passed + tests.failed}` : "",
  ]);
  return sections(
    `# pawl verify: ${result}`,
    `Comparing ${commit ? code(commit.slice(0, 12)) : "the files on disk"} with ${code(base.slice(0, 12))}: ${conclusionOf(verified)}.`,
    verified.notTried.length > 0
      ? heading("Not tried", verified.notTried.map((extra) => `- ${notTriedLine(extra)}`).join("\n"))
      : proofLines(evidence).length === 0 && heading("Proof", `- ${NOTHING_PROVED}`),
    evidenceDocument(evidence, reproducing(args)),
    heading(
      "Checks",
      table(["check", "status", "tests that pass"], rows),
      ...hunkLines(untested, evidence.findings).map((line) => `Of the code, ${line}.`),
    ),
  );
}

/** SARIF 2.1.0. */
export function verificationSarif({ evidence: { findings }, args }: Verified, version: string): object {
  const rules = [...new Set(findings.map(({ kind }) => kind))].map((id) => ({ id }));
  const results = findings.map((finding) => ({
    ruleId: finding.kind,
    level: levelOf(finding),
    // Square brackets would begin a link, and curly ones a placeholder.
    message: {
      text: oneLine(finding.message, 1000)
        .replace(/[[\]\\]/g, "\\$&")
        .replace(/[{}]/g, "$&$&"),
    },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: finding.file.split("/").map(encodeURIComponent).join("/") },
          region: { startLine: finding.line },
        },
      },
    ],
    properties: { reproduce: reproducing(args)(finding) },
  }));
  return { version: "2.1.0", runs: [{ tool: { driver: { name: "pawl", version, rules } }, results }] };
}
