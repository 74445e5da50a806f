import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { type Proposal, plainFile } from "../config/init/plain.ts";
import { BLANKS, blanksIn, FORMS, filled, RECIPES, templateOf } from "../config/init/recipes.ts";
import { survey } from "../config/init/survey.ts";
import type { Suggestions } from "../ecosystems/ecosystem.ts";
import { suggest } from "../effects/schemas/mistakes.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Verdict } from "../sdk/nouns.ts";
import { listed } from "../sdk/words.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import { repositoryHere } from "./find-run.ts";
import { type Trial, tryFile } from "./init-trial.ts";
import { type Questions, questions } from "./questions.ts";
import { interruption, isInteractive, painter, print } from "./terminal.ts";

interface Options {
  yes?: boolean;
  force?: boolean;
  compare?: boolean;
  goal?: string;
  recipe?: string | true;
  set?: string[];
}

/** Writes the file with a setup, and tries it. The result has the setup that it ended with. */
type Attempt = (textWith: (setup?: string) => string, setup?: string) => Promise<Trial & { setup?: string }>;

const FILE = "pawl.yaml";
const COMPARE = "The sandbox may lack something. Run the checks once in your checkout, with no sandbox, to compare?";

/** Whether the tests skipped some of their number, or none of them passed. */
function mayDiffer(verdicts: Verdict[]): boolean {
  return verdicts.some(
    ({ check, status, tests }) => check === "tests" && (tests?.skipped || (status !== "pass" && !tests?.passed)),
  );
}

/** Exits as `blocked` if a check that it wrote cannot run. The file then stays, for the user to correct. */
export async function init({ yes, force, compare, goal, recipe, set = [] }: Options): Promise<number> {
  if (recipe === true) {
    print(Object.entries(RECIPES).map(([name, does]) => `${name.padEnd(14)}${does}`));
    return 0;
  }
  if (recipe !== undefined && !Object.hasOwn(RECIPES, recipe))
    throw new UsageError(`there is no recipe named "${recipe}". ${suggest(recipe, Object.keys(RECIPES))}`);
  if (recipe && goal)
    throw new UsageError("a recipe has its own goal. Leave out --goal, and edit the file afterwards.");
  const repository = await repositoryHere();
  const taken = [FILE, "pawl.yml", "pawl.ts"].find((name) => existsSync(name));
  if (taken && !force) throw new UsageError(`there is already a ${taken} here. To write ${FILE} anyway, add --force.`);
  if (!yes && !isInteractive()) throw new UsageError("pawl init asks questions, and this is no terminal. Add --yes.");

  const found = await survey(repository, relative(repository.root, process.cwd()) || ".");
  if (found.fault) print(`pawl: ${found.fault}`, process.stderr);
  const [ask, signal] = [await questions({ silent: yes ?? false }), interruption()];
  const before = existsSync(FILE) ? readFileSync(FILE) : undefined;
  const attempt: Attempt = async (textWith, setup) => {
    const fallback = setup === undefined ? found.setupIfMissing : undefined;
    const needsFallback = (verdicts: Verdict[]): boolean =>
      fallback !== undefined && verdicts.some(({ check, status }) => check === "tests" && status === "error");
    const mayCompare = async (verdicts: Verdict[]): Promise<boolean> =>
      !needsFallback(verdicts) && (compare || (mayDiffer(verdicts) && (await ask.confirm(COMPARE, false))));
    writeFileSync(FILE, textWith(setup));
    print("Running the setup and the checks once, in the sandbox...", process.stderr);
    const trial = await tryFile(FILE, process.env, signal, painter(process.stdout), mayCompare);
    return needsFallback(trial.verdicts) ? attempt(textWith, fallback) : { ...trial, setup };
  };
  try {
    const { lines, verdicts, hasGoal, notReady } = recipe
      ? { ...(await fromRecipe(recipe, found, set, ask, attempt)), hasGoal: true }
      : await plain(found, await answers(["tests"], found, set, ask), goal, ask, attempt);
    const broken = verdicts.find(({ status }) => status === "error");
    const next = broken
      ? `${broken.setupFailed ? "The setup failed" : `${broken.check} could not run`}. Correct it there, and try again with: pawl check`
      : notReady
        ? `${notReady}. See above, and try again with: pawl check`
        : `Start with: pawl run${hasGoal ? "" : ' --goal "..."'}`;
    print([...lines, `Wrote ${FILE}. ${next}`]);
    return broken ? EXIT_CODES.blocked : 0;
  } catch (error) {
    if (before === undefined) rmSync(FILE, { force: true });
    else writeFileSync(FILE, before);
    if (signal.aborted) return EXIT_CODES.stopped;
    throw error;
  }
}

async function fromRecipe(
  recipe: string,
  found: Suggestions,
  set: string[],
  ask: Questions,
  attempt: Attempt,
): Promise<Trial> {
  const template = templateOf(recipe);
  const values = await answers(blanksIn(template), found, set, ask);
  return attempt((setup) => filled(template, values, setup), values.setup);
}

/** A check beside the tests stays only if it passes today. Otherwise every run would first have to mend that. */
async function plain(
  found: Suggestions,
  { tests = "", setup }: Record<string, string>,
  given: string | undefined,
  ask: Questions,
  attempt: Attempt,
): Promise<Trial & { hasGoal: boolean }> {
  const others = (["types", "lint"] as const).flatMap((name) => (found[name] ? [{ name, run: found[name] }] : []));
  const chosen = await ask.choose("Which other checks have to hold?", others, ({ run }) => run);
  const goal =
    given ?? (await ask.text("What is the agent to do? Leave it empty to say so at each run.", { optional: true }));
  const proposal: Proposal = {
    goal,
    checks: [{ name: "tests", run: tests }, ...chosen],
    protects: [],
  };
  const trial = await attempt((tried) => plainFile({ ...proposal, setup: tried }), setup);

  const leftOut = (name: string): boolean =>
    name !== "tests" &&
    trial.verdicts.some((verdict) => verdict.check === name && verdict.status !== "pass" && !verdict.setupFailed);
  const names = trial.failing.tests;
  const question = `These tests fail already: ${listed(names ?? [])}. List them as known, so that they may go on failing?`;
  const failing = names && { names, known: await ask.confirm(question, false) };
  const checks = proposal.checks.map((check) => ({
    ...check,
    failing: check.name === "tests" ? failing : undefined,
    leftOut: leftOut(check.name) ? "does not pass today" : undefined,
  }));
  writeFileSync(
    FILE,
    plainFile({
      ...proposal,
      setup: trial.setup,
      checks,
      protects: trial.terms.protects,
      foundSetup: trial.terms.setup?.command,
    }),
  );
  const remarks = checks
    .filter((check) => check.leftOut)
    .map(({ name }) => `${name} does not pass today, so it is commented out.`);
  if (failing && !failing.known)
    remarks.push(
      `A run will take making ${listed(failing.names)} pass as its goal. If that is not it, see \`known\` in ${FILE}.`,
    );
  return {
    ...trial,
    lines: [...trial.lines, ...remarks],
    verdicts: trial.verdicts.filter(({ check }) => !leftOut(check)),
    hasGoal: Boolean(goal),
  };
}

/** Fills each blank of a recipe from `--set`, or asks a person, or takes a guess. `setup` may stay blank. */
async function answers(
  needed: string[],
  found: Suggestions,
  set: string[],
  ask: Questions,
): Promise<Record<string, string>> {
  const blanks = ["setup", ...needed];
  const given = Object.fromEntries(set.map((pair) => pair.split(/=(.*)/s))) as Record<string, string | undefined>;
  const unknown = Object.keys(given).find((name) => !blanks.includes(name) || !given[name]?.trim());
  if (unknown !== undefined)
    throw new UsageError(`--set takes NAME=VALUE, and here NAME is one of ${blanks.join(", ")} (found "${unknown}").`);
  const values: Record<string, string> = {};
  for (const name of blanks) {
    if (name === "setup" && !given.setup && !found.setup) continue;
    const { question = "", guess } = BLANKS[name] ?? {};
    const value = given[name] ?? (await ask.text(question, { guess: guess?.(found, values) }));
    if (!value) throw new UsageError(`${question} pawl cannot tell. Add: --set ${name}=...`);
    if (FORMS[name]?.test(value) === false) throw new UsageError(`"${value}" will not do for ${name}. ${question}`);
    values[name] = value;
  }
  return values;
}
