import { namedBy } from "../judge/protection/named.ts";
import { listed, quoted } from "../workflow/words.ts";
import { HOUR, runCommand } from "../workspace/command.ts";
import { deliverOrWarn } from "./delivery/branch.ts";
import { refuseWhenPaused } from "./sessions/meter.ts";
import { blocked, type Effect, Refusal, type Step } from "./step.ts";
import { unconfined } from "./unconfined.ts";

/**
 * Runs an approved command outside the sandbox, in a clean copy of the commit. It is the one effect that
 * is never repeated: the approval is used up before the command starts.
 */
export const act: Effect<"act"> = async (step, { command, snapshot, approval }) => {
  const { site } = step;
  if (site.started.rebuilds) return { outcome: "ran", exitCode: 0, output: "A rebuild does not run this command." };
  const asked = step.find("request", approval);
  if (
    step.find("reply", approval)?.outcome !== "approved" ||
    asked?.command !== command ||
    asked.commit !== snapshot.commit
  ) {
    throw new Refusal("nobody approved this command on this commit");
  }
  if (step.find("acting", approval)) return { outcome: "unknown" };
  await site.vouchFor(snapshot);
  refuseWhenPaused(step);

  const { branch = "" } = site.started;
  await deliverOrWarn(step);
  const commit = await site.delivery.send(snapshot.commit);
  return site.workspace.clean("check", site.errand(step), snapshot.commit, async (room, unready) => {
    if (unready) throw blocked({ problem: unready.failure ?? "" });
    const { host, policy } = await unconfined(step, room, { PAWL_BRANCH: branch, PAWL_COMMIT: commit });
    const log = site.errand(step).begin("act", command);
    step.signal.throwIfAborted();
    step.emit({ type: "acting", key: approval, command });
    await step.fleet?.flush();
    const { code, evidence } = await runCommand(host, command, policy, {
      log,
      timeout: 24 * HOUR,
      signal: step.signal,
    });
    return { outcome: "ran", exitCode: code, output: evidence };
  });
};

/** A command that the run learned of only late had its scripts unprotected until then. Nobody is asked to run an agent's. */
export async function refuseEditedScripts({ site, ledger }: Step, command: string, commit: string): Promise<void> {
  const { origin } = site.started;
  const protection = await site.protection(ledger());
  const { files } = await namedBy(command, origin.dir, protection.survey.listing, { arguments: false });
  const isWork = (path: string): boolean => protection.lifted(path) || protection.isArtefact(path);
  const changes = files.length > 0 ? await site.store.changes(protection.rules.baseline, commit) : [];
  const edited = files.filter((path) => !isWork(path) && changes.some((change) => change.path === path));
  if (edited.length > 0)
    throw blocked({
      problem: `\`${command}\` would run ${listed(edited)} outside the sandbox, and the work has changed that`,
      fix: `Read the change with \`pawl diff\`. To allow it, resume with ${edited.map((path) => `--unprotect ${quoted(path)}`).join(" ")}`,
    });
}
