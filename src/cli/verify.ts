import { accessSync, closeSync, constants, existsSync, openSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Flags } from "../config/flags.ts";
import { specOfBase } from "../config/of-base.ts";
import { checkOut } from "../git/checkout.ts";
import { remove } from "../git/files.ts";
import { baseOf, commitNamed } from "../git/revisions.ts";
import { type Change, showFinding, type Verified, verifyChange } from "../runs/verify.ts";
import { temporaryFolder } from "../sandbox/temporary.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import { describeFinding } from "../sdk/behaviour.ts";
import { milliseconds } from "../sdk/duration.ts";
import { inert } from "../sdk/words.ts";
import { EventFormatter } from "../ui/view/event-formatter.ts";
import { RunState } from "../ui/view/state.ts";
import { EXIT_CODES } from "../ui/view/status.ts";
import {
  conclusionOf,
  proofRows,
  reproducing,
  VERIFY_EXIT_CODES,
  verificationJson,
  verificationMarkdown,
  verificationSarif,
} from "../ui/view/verification.ts";
import type { Step } from "../workspace/step.ts";
import { repositoryHere } from "./find-run.ts";
import { inScratchCommand } from "./scratch.ts";
import { painter, print, printJson } from "./terminal.ts";
import { version } from "./version.ts";

interface Options extends Pick<Flags, "check" | "setup" | "protect" | "unprotect" | "sandbox"> {
  base?: string;
  budget?: string;
  show?: string;
  json?: boolean;
  markdown?: boolean;
  sarif?: string;
}

const USUAL_BUDGET = "1m";

export async function verify(ref: string | undefined, options: Options): Promise<number> {
  const { base: _, budget: given = USUAL_BUDGET, show, json, markdown, sarif, ...flags } = options;
  const budget = given === "0" ? 0 : milliseconds(given);
  if (Number.isNaN(budget))
    throw new UsageError(`--budget must be a duration such as 30s or 5m, or 0 (found ${given})`);
  if (sarif) refuseUnwritable(sarif);
  const change = await changeNamed(ref, options);
  const folder = temporaryFolder();
  try {
    const base = await checkOut(change.repository, change.base, join(folder, "base"));
    const spec = await specOfBase(change.repository, base, realpathSync(process.cwd()), flags);
    return await inScratchCommand(spec, async (step, run) => {
      const commands = spec.declared.checks.map(({ run }) => run).join(", ");
      print(
        inert(`Comparing ${ref ?? "the files on disk"} with ${change.base.slice(0, 12)}, by: ${commands}`),
        process.stderr,
      );
      const found = await verifyChange(step, change, { folder, budget });
      if ("problem" in found) {
        print(inert(`pawl: ${found.problem}\n${found.fix}`.trim()), process.stderr);
        return EXIT_CODES.blocked;
      }
      const verified: Verified = withoutSecrets(step, found);
      if (sarif) writeFileSync(sarif, `${JSON.stringify(verificationSarif(verified, version()), null, 2)}\n`);
      if (show) await showAt(step, verified, show);
      else if (json) printJson({ ...verificationJson(verified), markdown: markdown && verificationMarkdown(verified) });
      else print(markdown ? verificationMarkdown(verified) : linesOf(new RunState(run.started), verified));
      return VERIFY_EXIT_CODES[verified.result];
    });
  } finally {
    remove(folder);
  }
}

async function changeNamed(ref: string | undefined, options: Options): Promise<Change> {
  const repository = await repositoryHere();
  const { commit, remote } = ref === undefined ? {} : await commitNamed(repository, ref);
  const tip = commit ?? (await repository.resolve("HEAD"));
  if (!tip) throw new UsageError("this branch has no commit yet, so there is nothing to compare with");
  const base = await baseOf(repository, { commit: tip, remote }, options.base);
  const flags = (["check", "setup", "protect", "unprotect"] as const).flatMap((name) =>
    [options[name] ?? []].flat().flatMap((value) => [`--${name}`, value]),
  );
  // No other budget changes which findings there are, except for those on hunks.
  if (options.budget === "0") flags.push("--budget", "0");
  // A pull request's commit is in no branch, so another person has to fetch it by its number.
  const named = ref !== undefined && /^[#!]?\d{1,6}$/.test(ref) ? ref : commit?.slice(0, 12);
  return { repository, base, commit, args: [...(named ? [named] : []), "--base", base.slice(0, 12), ...flags] };
}

/** A test's name may hold whatever the code under test could read. */
function withoutSecrets({ runContext }: Step, verified: Verified): Verified {
  return JSON.parse(JSON.stringify(verified), (_, value) =>
    typeof value === "string" ? runContext.hide(value) : value,
  );
}

function linesOf(state: RunState, verified: Verified): string[] {
  const narrator = new EventFormatter(state, painter(process.stdout));
  const { findings } = verified.evidence;
  const [first] = findings;
  return [
    ...proofRows(verified).map(([label, text]) => narrator.row(label, text)),
    ...narrator.verdicts("checks", verified.verdicts),
    ...findings.map((finding) => inert(`${finding.kind.padEnd(18)}${describeFinding(finding).replaceAll("\n", " ")}`)),
    ...(first ? [narrator.row("see one", reproducing(verified.args)(first))] : []),
    `${verified.result}: ${conclusionOf(verified)}`,
  ];
}

async function showAt(step: Step, verified: Verified, place: string): Promise<void> {
  const findings = verified.evidence.findings.filter(({ file, line }) => place === `${file}:${line}` || place === file);
  if (findings.length === 0) throw new UsageError(`there is no finding at ${place}. Leave out --show to list them.`);
  for (const finding of findings)
    print(
      inert(
        `${finding.kind}: ${describeFinding(finding)}\n\n${step.runContext.hide(await showFinding(step, verified, finding))}\n`,
      ),
    );
}

/** The checks can take minutes, so a path that will not take the findings is refused first. */
function refuseUnwritable(path: string): void {
  try {
    if (existsSync(path)) closeSync(openSync(path, "a"));
    else accessSync(`${dirname(path)}/`, constants.W_OK);
  } catch (error) {
    throw new UsageError(
      `cannot write ${path} (${(error as NodeJS.ErrnoException).code}). Give --sarif a file in a folder that exists.`,
    );
  }
}
