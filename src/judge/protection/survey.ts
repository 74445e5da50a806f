/** Reads the files at the start once, to find out what the run's commands depend on. */

import { isDocument, isManifest, isTest } from "../../ecosystems/conventions.ts";
import type { ScriptKinds, Tooling } from "../../ecosystems/guards/guard.ts";
import { scriptKindsOf } from "../../ecosystems/languages/node/package-scripts.ts";
import { localRunners } from "../../ecosystems/languages/node/programs.ts";
import type { Listing } from "../../ecosystems/listing.ts";
import { INLINE_TESTS } from "../../ecosystems/table.ts";
import { matcher } from "../../git/patterns.ts";
import type { Snapshots } from "../snapshots.ts";
import { type CommandFiles, filesOfCommand, mergeCommandFiles } from "./command-files.ts";
import { toolingOf } from "./tooling.ts";

export interface Commands {
  /** Every file that a check names counts, and not only what it executes. */
  checks: string[];
  /** Units' own checks. What one names inside its own unit's scope is the artefact. */
  unitChecks: { command: string; scope?: string[] }[];
  /** `build` and services, which are confined like checks. */
  beforeChecks: string[];
  /** `setup`, which has the network, and notices, which run outside the sandbox. */
  trusted: string[];
  /** `then` and its like, which run outside the sandbox. Every file that one names counts. */
  acts: string[];
}

export interface Survey {
  listing: Listing;
  /** The same with the included files, and those of them that a check runs or is set up by. */
  onDisk: Listing;
  includedInChecks: string[];
  /** The files that the commands depend on, split by how they are protected. */
  fixed: Set<string>;
  guarded: Set<string>;
  /** Paths, and folders that end in a slash, that would take the place of a runner. */
  shadows: string[];
  /** Files that a task runner or a bundler reads, whether or not they exist. */
  settings: { fixed: Set<string>; guarded: Set<string> };
  /** Sources that hold tests of their own. */
  inlineTests: string[];
  hasTests: boolean;
  /** No manifest and no tests: the agent has to create its own configuration. */
  newProject: boolean;
  /** These two are slow to work out, so they are computed only once a manifest has changed. */
  tooling(): Promise<Tooling>;
  scripts(): Promise<ScriptKinds>;
}

/** A new project's `baseline` moves on from its `start` once its checks pass. */
export async function surveyOf(
  snapshots: Snapshots,
  {
    baseline,
    start,
    dir,
    commands,
    included,
  }: { baseline: string; start: string; dir: string; commands: Commands; included?: Listing },
): Promise<Survey> {
  const listing = await listingOf(snapshots, baseline, start);
  const named = async (lines: string[], options: Parameters<typeof filesOfCommand>[3]): Promise<CommandFiles> =>
    mergeCommandFiles(await Promise.all(lines.map((line) => filesOfCommand(line, dir, listing, options))));
  const ofUnit = async ({ command, scope = [] }: Commands["unitChecks"][number]): Promise<CommandFiles> => {
    const [all, isArtefact] = [await named([command], { arguments: true }), matcher(scope, dir)];
    const outside = (paths: string[]): string[] => paths.filter((path) => !isArtefact(path));
    return { ...all, files: outside(all.files), direct: outside(all.direct) };
  };
  const checks = mergeCommandFiles([
    await named(commands.checks, { arguments: true }),
    ...(await Promise.all(commands.unitChecks.map(ofUnit))),
  ]);
  const confined = mergeCommandFiles([checks, await named(commands.beforeChecks, { arguments: false })]);
  const acts = await named(commands.acts, { arguments: true, isUnconfined: true });
  const trusted = mergeCommandFiles([await named(commands.trusted, { arguments: false }), acts]);
  // What the project's install scripts execute runs during `setup`, with the checks' own runner in reach.
  const hooks = await named(["npm install prepare"], { arguments: false });
  const { runners, shadows } = mergeCommandFiles([confined, trusted]);
  const local = await localRunners(listing, dir, runners);

  const paths = [...listing.files];
  const inlineTests: string[] = [];
  for (const { extension, marker } of INLINE_TESTS)
    if (paths.some((path) => path.endsWith(extension)))
      inlineTests.push(...(await snapshots.search(baseline, extension, marker)));
  const hasTests = inlineTests.length > 0 || paths.some(isTest);
  const textsOf = async (lines: string[], { files, settings }: CommandFiles): Promise<string[]> => {
    const texts = [...lines];
    for (const path of [...files, ...settings].filter((file) => !isTest(file) && !isManifest(file)))
      texts.push((await listing.read(path)) ?? "");
    return texts;
  };
  const checkLines = [...commands.checks, ...commands.unitChecks.map(({ command }) => command)];
  const onDisk = included?.files.size ? joinListings(listing, included) : listing;
  const reached = await Promise.all(
    (onDisk === listing ? [] : checkLines).map((line) => filesOfCommand(line, dir, onDisk, { arguments: false })),
  );
  return {
    listing,
    onDisk,
    includedInChecks: reached
      .flatMap(({ executed, settings }) => [...executed, ...settings])
      .filter((path) => included?.files.has(path) && !listing.files.has(path)),
    fixed: new Set([...checks.direct.filter((path) => !isTest(path)), ...trusted.files, ...hooks.files]),
    guarded: new Set(confined.files),
    shadows: [...shadows, ...local.map(({ path }) => path)],
    settings: { fixed: new Set([...trusted.settings, ...acts.builds]), guarded: new Set(confined.settings) },
    inlineTests,
    hasTests,
    newProject: baseline === start && !hasTests && !paths.some((path) => isManifest(path)),
    tooling: once(() => toolingOf(listing, dir, [...runners, ...local.map(({ name }) => name)])),
    scripts: once(async () =>
      scriptKindsOf(listing, {
        fixed: await textsOf([...commands.trusted, ...commands.acts], mergeCommandFiles([trusted, hooks])),
        checks: await textsOf([...checkLines, ...commands.beforeChecks], confined),
      }),
    ),
  };
}

async function listingOf(snapshots: Snapshots, baseline: string, start: string): Promise<Listing> {
  const files = new Set(await snapshots.files(baseline));
  const texts = new Map<string, Promise<Buffer | undefined>>();
  const read = async (path: string): Promise<string | undefined> => {
    if (files.has(path) && !texts.has(path)) texts.set(path, snapshots.read(baseline, path));
    return (await texts.get(path))?.toString();
  };
  const atStart = baseline === start ? files : new Set(await snapshots.files(start));
  return { files, read, artefacts: new Set([...files].filter((path) => !atStart.has(path) && isDocument(path))) };
}

function joinListings(first: Listing, second: Listing): Listing {
  const files = new Set([...first.files, ...second.files]);
  return { ...first, files, read: (path) => (first.files.has(path) ? first : second).read(path) };
}

function once<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
