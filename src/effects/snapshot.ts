import { ChangeTooLarge, largestChange } from "../git/change-size.ts";
import type { Change } from "../git/git.ts";
import type { IgnoredWrite } from "../git/ignored-files.ts";
import { subjectOf } from "../git/subject.ts";
import type { Tree } from "../git/tree.ts";
import type { Protection } from "../judge/protection/protection.ts";
import { sections } from "../sdk/brief.ts";
import type { Snapshot, Work } from "../sdk/nouns.ts";
import { listed } from "../sdk/words.ts";
import { fileCutShort } from "../workspace/cut-short.ts";
import { includedFolders, restoreEdited } from "../workspace/included.ts";
import { changesWithSecrets, type KeptOut } from "../workspace/keep-out.ts";
import type { Step } from "../workspace/step.ts";

/** With no subject, one is made from the names of the files. */
export interface CommitMessage {
  subject?: string;
  body: string;
}

const MOST_NAMES = 100;

/**
 * Commits a tree's files on top of `from`, less the changes that protection puts back and those that hold a secret.
 * Unless all is rolled back, the files stay as they are. `keptOut` says what was left out for the repository's sake, and why.
 */
export async function takeSnapshot(
  step: Step,
  tree: Tree,
  from: Snapshot,
  protection: Protection,
  { subject, body }: CommitMessage,
): Promise<Work & { keptOut?: string; ignoredWrites?: IgnoredWrite[] }> {
  const { store, secrets } = step.runContext;
  const captured = await tree.capture(from, largestChange(step.ledger().settings.limits)).catch((error: unknown) => {
    if (error instanceof ChangeTooLarge) return error;
    throw error;
  });
  if (captured instanceof ChangeTooLarge)
    return rollBack(tree, from, captured.message, "Have git ignore what is generated.");
  const cutShort = fileCutShort(tree.path, captured.changes);
  if (cutShort) {
    const why = `the disk is nearly full, and ${secrets.hide(cutShort)} seems to have been cut short`;
    return rollBack(tree, from, why, "A person has to make room on it.");
  }

  const ignored = await tree.newlyIgnored();
  const fixed = await protection.putBack(captured.changes);
  const leaks = await leaksAmong(
    step,
    tree,
    from,
    captured.changes.filter(({ path }) => !protection.lifted(path) && !protection.isFixed(path)),
  );
  const putBack = [
    ...fixed.filter(({ path }) => !leaks.some((leak) => leak.path === path)),
    ...leaks.map(({ path, raw, before }) => ({ path, raw, entry: before })),
  ];
  await tree.git.stage(putBack, from.tree.length);
  const written = putBack.length > 0 ? await tree.written(from) : captured;
  const { changes } = written;
  const snapshot =
    written.tree === from.tree ? from : await store.step(from, written, `${subject ?? subjectOf(changes)}\n\n${body}`);
  tree.settle(snapshot.commit, { dirty: putBack.length > 0 });
  const names = (items: { path: string }[]): string[] =>
    [...new Set(items.map(({ path }) => secrets.hide(path)))].slice(0, MOST_NAMES);
  const run = { dir: step.runContext.places.run, origin: step.runContext.started.origin };
  const edited = restoreEdited(run, tree.path).map((path) => ({ path }));
  const fixedPaths = new Set(fixed.map(({ path }) => path));
  const withheld = [
    ...captured.changes.filter((change) => fixedPaths.has(change.path) && protection.mayBeWork(change)),
    ...leaks.filter(({ isLocal }) => !isLocal),
    ...edited,
  ];
  return {
    snapshot,
    changed: names(changes),
    ...(changes.length > names(changes).length && { changedCount: changes.length }),
    tampered: names([...putBack, ...edited]),
    secrets: leaks.length + edited.length > 0 ? names([...leaks, ...edited]) : undefined,
    withheld: withheld.length > 0 ? names(withheld) : undefined,
    ignored: ignored.length > 0 ? names(ignored).slice(0, 10) : undefined,
    ignoredWrites: ignored,
    keptOut:
      sections(leaks[0] && secrets.hide(describeLeaks(leaks)), edited[0] && describeEdited(names(edited))) || undefined,
  };
}

async function rollBack(tree: Tree, from: Snapshot, why: string, advice: string): Promise<Work & { keptOut: string }> {
  tree.settle(from.commit, { dirty: true });
  await tree.moveTo(from.commit);
  const keptOut = `All of a session's work was rolled back, because ${why}. ${advice}`;
  return { snapshot: from, changed: [], tampered: [], discarded: why, keptOut };
}

function leaksAmong({ runContext }: Step, tree: Tree, from: Snapshot, changes: Change[]): Promise<KeptOut[]> {
  const { origin } = runContext.started;
  return changesWithSecrets(changes, {
    store: runContext.store,
    root: tree.path,
    commits: [origin.base.commit, from.commit],
    known: runContext.workspace.secrets,
    included: { folders: includedFolders(runContext.places.run), paths: origin.included },
  });
}

function describeLeaks(leaks: KeptOut[]): string {
  const files = listed(
    leaks.map(({ path, why }) => `${path} ${why}`),
    5,
  );
  return (
    `${files}, so the change to ${leaks.length === 1 ? "it" : "them"} was left out. No secret may be committed: read one from the ` +
    "environment, and have a test make its own keys. A person can allow a file with --unprotect."
  );
}

function describeEdited(paths: string[]): string {
  return `The change to ${listed(paths, 5)} was put back: no commit holds a file that may have secrets, unless it is staged. To have one worked on, a person has to \`git add\` it.`;
}
