import { bytesIn, fitted } from "./fit.ts";
import type { Check, Review, Verdict } from "./nouns.ts";
import { describeEstimate } from "./scores.ts";
import { count, excerpt, listed } from "./words.ts";

/** The most that a brief says about one lap's evidence, over all checks. */
const EVIDENCE = 10_000;
/** In bytes. */
const BESIDE_GOAL = 24_000;
const STABLE_SHARE = 14_000;
const MESSAGES_SHARE = 5000;
const MOST_SECTIONS = 16;
const SHORTENED = "Parts of this brief were left out to keep it short. All of it is in $PAWL_NOTES/BRIEF.md.";

const FOREGROUND =
  "- Run commands in the foreground, and wait for them to finish. When you stop, everything that you started is ended, and nothing will wake you.";

export interface BriefParts {
  goal?: string;
  /** This session's part of the goal, under its own heading. */
  task?: string;
  /** The role's own brief. */
  role?: string;
  skills?: { name: string; description: string }[];
  /** In a rebuild: all that is told of the first result. */
  explanation?: string;
  /** Sections on the notes, and on what a person has said. */
  notes?: string;
  messages?: string;
  readOnly: boolean;
  /** What is fixed and what is guarded, in words. `guarded` is absent where changes to tests are not judged. */
  fixed: string[];
  guarded?: string[];
  scope?: string[];
  /** What changes from session to session. */
  context?: string;
  /** Set when an interrupted session's files are in the tree. */
  partial: boolean;
}

/** The text that a session is given: its goal and its task whole, and at most 24 KB beside them. */
export function composeBrief(parts: BriefParts): string {
  const [stable, changing] = [stableParts(parts), changingParts(parts)];
  const all = [...stable, ...changing];
  // The rest of the 24 KB is for the goal's heading and the blank lines between sections.
  const room = BESIDE_GOAL - 2 * all.length - 20;
  if (bytesIn(all.join("")) <= room) return wholeBrief(parts);
  // The stable parts have a share of their own, so that they stay the same from lap to lap.
  const first = fitted(stable, STABLE_SHARE);
  const left = room - bytesIn(first.join("")) - SHORTENED.length - 2;
  // A person's message is read only once, so it is not shortened with the rest.
  const [messages = ""] = fitted([parts.messages ?? ""], MESSAGES_SHARE);
  const rest = fitted(changingParts({ ...parts, messages: undefined }), left - bytesIn(messages));
  return sections(section("Goal", parts.goal), ...first, parts.task, messages, ...rest, SHORTENED);
}

/** A brief with nothing left out. Stable parts come first, so that providers can cache them. */
export function wholeBrief(parts: BriefParts): string {
  return sections(section("Goal", parts.goal), ...stableParts(parts), parts.task, ...changingParts(parts));
}

function stableParts(parts: BriefParts): string[] {
  const { explanation, skills = [] } = parts;
  const rebuild =
    "This goal was met once before. That result is out of your reach, and this is a model's account of it. Build it afresh.";
  const offered = skills.map(({ name, description }) => `- $PAWL_SKILLS/${name}/SKILL.md: ${description}`);
  return [
    section("Your role", parts.role),
    section("How this works", rules(parts).join("\n")),
    section(
      "Skills",
      offered.length > 0 ? sections("Read each one before the work that it covers.", offered.join("\n")) : "",
    ),
    section("How it was built before", explanation && sections(rebuild, explanation)),
  ].filter((part) => part !== undefined);
}

function changingParts({ notes, context = "", partial, messages }: BriefParts): string[] {
  const unfinished = "An earlier session was interrupted. Its unfinished work is in the tree: see `git status`.";
  // With no heading of its own, it would read as part of the notes, or as a person's message.
  const headed = context.startsWith("# ") ? context : (section("For this session", context) ?? "");
  // Section by section, so that a long one cannot crowd out the others.
  const split = headed.split(/\n\n(?=# )/);
  return [
    messages,
    notes,
    ...(split.length <= MOST_SECTIONS ? split : [headed]),
    partial ? section("Unfinished work", unfinished) : undefined,
  ].filter((part): part is string => Boolean(part));
}

function rules({ readOnly, fixed, guarded, scope }: BriefParts): string[] {
  const giveUp =
    "- If this cannot be done honestly, or needs a person's decision, write your question to " +
    "$PAWL_NOTES/BLOCKED.md and stop. That is a good outcome; bending a check is not.";
  if (readOnly)
    return [
      "- You work unattended, in a copy. Run what you like: changes to files are thrown away.",
      FOREGROUND,
      giveUp,
    ];
  const fixedFiles =
    fixed.length > 0
      ? `${listed(fixed, 12)}, and the like`
      : "pawl's and agents' settings, and where the test runner comes from";
  return [
    "- You work unattended, in a fresh session. When you stop, checks run on a clean copy of your files, and only they decide whether the goal is met.",
    "- Work that makes a check, a test or a score worse is rolled back. A partial step forward is kept.",
    `- These files are fixed, and changes to them are put back: ${fixedFiles}.`,
    ...(guarded ? testRules(guarded) : ["- Tests may be added in new files."]),
    FOREGROUND,
    ...(scope ? [`- Change nothing outside ${listed(scope, 12)}, or all of this session's work is rolled back.`] : []),
    "- $PAWL_NOTES holds notes for later sessions, kept even when your work is rolled back: small Markdown pages, linked from index.md. Read what bears on your work first. Leave what you learn there: revise, correct and delete rather than append.",
    "- $PAWL_RECORD/log.md lists every earlier session, verdict and dead end, with its diff. Search it before you try an idea.",
    giveUp,
    '- Begin your final message with one line that can be the subject of your commit, such as "Accept comments in the parser". Follow it with two or three sentences on what you tried.',
  ];
}

function testRules(guarded: string[]): string[] {
  return [
    "- Tests may be added anywhere, in new files or existing ones, and scripts and settings may change.",
    `- The tests and settings as they were${guarded.length > 0 ? ` (${listed(guarded, 12)})` : ""} are also run against your code. If one of those tests no longer runs, or passes only as you rewrote it, all your changes to tests and settings are put back.`,
    "- To change behaviour on purpose, update the tests and say why in $PAWL_NOTES/APPROVAL.md. The work then goes on, and a person approves it at the end. The file covers this session alone, so write it even if a person has already agreed.",
  ];
}

/** A titled part of a brief. It is absent if the body is empty. */
export function section(title: string, body: string | undefined): string | undefined {
  return body?.trim() ? `# ${title}\n\n${body.trim()}` : undefined;
}

/** Joins the parts that are present. */
export function sections(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** `41/48 tests, score 0.93`. */
export function describeResult({ tests, score, interval }: Pick<Verdict, "tests" | "score" | "interval">): string {
  const parts = [
    tests && `${tests.passed}/${tests.passed + tests.failed} tests`,
    score !== undefined && `score ${describeEstimate({ value: score, interval })}`,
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
    const heading = `## ${verdict.check}: ${[verdict.status, describeResult(verdict.hidden ? { tests: verdict.tests } : verdict)].filter(Boolean).join(", ")}`;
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

/** The text as a Markdown code block, shortened to about `most` characters. */
export function fenced(text: string, most: number): string | undefined {
  if (!text.trim()) return undefined;
  const shown = excerpt(text.trim(), Math.floor(most));
  const fence = "`".repeat(Math.max(2, ...(shown.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}\n${shown}\n${fence}`;
}

/** Tells an agent that it wrote to paths which git ignores. */
export function describeIgnored(paths?: string[]): string | undefined {
  return paths && `git ignores ${listed(paths, 5)}, so no check saw what was written there.`;
}

/** The reviewers' objections, as a section of a brief. */
export function describeReviews(reviews: Review[]): string | undefined {
  const objections = reviews.filter(({ status }) => status === "objected");
  const lines = objections.map(({ role, findings }) =>
    [`${role} has ${count(findings.length, "finding")}:`, ...findings.map((finding) => `- ${finding}`)].join("\n"),
  );
  return section("Review", excerpt(sections(...lines), 4000));
}
