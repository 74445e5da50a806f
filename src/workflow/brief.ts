import type { LapSummary } from "./history.ts";
import type { Check, Review, Verdict } from "./nouns.ts";
import { count, excerpt, listed } from "./words.ts";

/** The most that a brief says about one lap's evidence, over all checks. */
const EVIDENCE = 10_000;

export interface BriefParts {
  goal?: string;
  /** The role's own brief. */
  role?: string;
  readOnly: boolean;
  /** What is protected, in words. */
  protects: string[];
  scope?: string[];
  /** What changes from session to session. */
  context?: string;
  /** Set when an interrupted session's files are in the tree. */
  partial: boolean;
}

/** The whole text that a session is given. Stable parts come first, so that providers can cache them. */
export function composeBrief(parts: BriefParts): string {
  const partial = "An earlier session was interrupted. Its unfinished work is in the tree: see `git status`.";
  return sections(
    section("Goal", parts.goal),
    section("Your role", parts.role),
    section("How this works", rules(parts).join("\n")),
    parts.context,
    parts.partial ? section("Unfinished work", partial) : undefined,
  );
}

function rules({ readOnly, protects, scope }: BriefParts): string[] {
  const giveUp =
    "- If this cannot be done honestly, or needs a person's decision, write your question to " +
    "$PAWL_NOTES/BLOCKED.md and stop. That is a good outcome; bending a check is not.";
  if (readOnly)
    return ["- You work unattended, in a copy. Run what you like: changes to files are thrown away.", giveUp];
  return [
    "- You work unattended, in a fresh session. When you stop, checks run on a clean copy of your files, and only they decide whether the goal is met.",
    "- Work that makes a check, a test or a score worse is undone. A partial step forward is kept.",
    ...(protects.length > 0 ? [`- Changes to these are undone: ${listed(protects, 12)}. New tests are welcome.`] : []),
    ...(scope ? [`- Change nothing outside ${listed(scope, 12)}, or all of this session's work is undone.`] : []),
    "- The folder $PAWL_NOTES is kept between sessions. Read it first, and leave there what the next session should know.",
    giveUp,
    "- End with two or three sentences on what you tried.",
  ];
}

export function section(title: string, body: string | undefined): string | undefined {
  return body?.trim() ? `# ${title}\n\n${body.trim()}` : undefined;
}

export function sections(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** `41/48 tests, score 0.93`. */
export function measure({ tests, score }: Pick<Verdict, "tests" | "score">): string {
  const parts = [
    tests && `${tests.passed}/${tests.passed + tests.failed} tests`,
    score !== undefined && `score ${score}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** Where the checks stand, with the evidence of those that are not as they should be. */
export function describeVerdicts(
  verdicts: Verdict[],
  checks: Check[] = [],
  reversed: string[] = [],
): string | undefined {
  const unmet = verdicts.filter(({ check, status }) => status !== (reversed.includes(check) ? "fail" : "pass"));
  const described = verdicts.map((verdict) => {
    const check = checks.find(({ name }) => name === verdict.check);
    const heading = `## ${verdict.check}: ${[verdict.status, measure(verdict.hidden ? { tests: verdict.tests } : verdict)].filter(Boolean).join(", ")}`;
    const wanted = reversed.includes(verdict.check) ? "This check is meant to fail." : check && aim(check);
    if (verdict.hidden) return sections(heading, wanted, "This check is hidden: only its status and counts are shown.");
    const command = check?.run && `Command: ${excerpt(check.run, 500)}`;
    if (!unmet.includes(verdict)) return sections(heading, command, wanted);
    const failing = verdict.failing?.length
      ? `Failing: ${excerpt(listed(verdict.failing, 10, verdict.tests?.failed), 1000)}`
      : "";
    return sections(
      heading,
      command,
      wanted,
      verdict.reason,
      failing,
      fenced(verdict.evidence, EVIDENCE / unmet.length),
    );
  });
  return section("The checks now", sections(...described));
}

function aim({ score, target, against }: Check): string | undefined {
  if (!score) return undefined;
  const opponent = against ? " against the best version so far" : "";
  return `A ${score} score${opponent} is better${target === undefined ? "" : `; the target is ${target}`}.`;
}

export function fenced(text: string, most: number): string | undefined {
  if (!text.trim()) return undefined;
  const shown = excerpt(text.trim(), Math.floor(most));
  const fence = "`".repeat(Math.max(2, ...(shown.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}\n${shown}\n${fence}`;
}

export function describeLaps(laps: LapSummary[]): string | undefined {
  const lines = laps.map((lap) => {
    const outcome = { kept: "kept", rolled_back: `undone, because ${lap.why}`, unchanged: "changed nothing" }[
      lap.outcome
    ];
    const facts = [
      `- Lap ${lap.lap}: ${outcome}.`,
      lap.broke.length > 0 && `It broke: ${listed(lap.broke)}.`,
      lap.changed.length > 0 && `It changed ${listed(lap.changed, 5)}.`,
      lap.tampered.length > 0 && `Protected, so put back: ${listed(lap.tampered, 5)}.`,
      lap.said && `It said: "${lap.said}"`,
    ];
    return excerpt(facts.filter(Boolean).join(" "), 1200);
  });
  return section("Recent laps", lines.join("\n"));
}

export function describeReviews(reviews: Review[]): string | undefined {
  const objections = reviews.filter(({ status }) => status === "objected");
  const lines = objections.map(({ role, findings }) =>
    [`${role} has ${count(findings.length, "finding")}:`, ...findings.map((finding) => `- ${finding}`)].join("\n"),
  );
  return section("Review", excerpt(sections(...lines), 4000));
}
