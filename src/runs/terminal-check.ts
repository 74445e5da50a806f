/** Runs a check as the user would: in their checkout, with all their variables, and with no sandbox. It needs their consent. */

import { join } from "node:path";
import { buildReportsOf, copyHooks, HOOKS_FOLDER, namingEveryTest, sideReportsIn } from "../ecosystems/naming.ts";
import { readerOf } from "../ecosystems/read.ts";
import { TestReader } from "../ecosystems/reports/reader.ts";
import type { TestCounts } from "../ecosystems/reports/tests.ts";
import { lookAt, makeEmpty } from "../git/files.ts";
import { reportFiles } from "../judge/running/report-files.ts";
import { pick } from "../sandbox/environment.ts";
import { runOnHost } from "../sandbox/host.ts";
import { failingWithAnyLine } from "../sandbox/multiline-command.ts";
import { milliseconds } from "../sdk/duration.ts";
import type { Check } from "../sdk/nouns.ts";
import { HOUR } from "../workspace/command.ts";
import type { Step } from "../workspace/step.ts";

export interface TerminalResult {
  passed: boolean;
  tests?: TestCounts;
  inventory: string;
}

export async function checkInTerminal({ runContext, signal }: Step, check: Check): Promise<TerminalResult> {
  const { root, dir } = runContext.started.origin;
  const [folder, scratch] = [join(root, dir), join(runContext.places.run, "terminal")];
  const places = { hooks: join(scratch, HOOKS_FOLDER), reports: makeEmpty(join(scratch, "reports")) };
  copyHooks(places.hooks);
  const written = check.run ?? "";
  const { command, env } = namingEveryTest(
    await failingWithAnyLine(written),
    pick(runContext.env, () => true),
    places,
    readerOf(root, dir),
  );
  const began = Date.now();
  const { code, stdout, stderr } = await runOnHost("/bin/sh", ["-c", command], {
    cwd: folder,
    env: { ...runContext.env, ...env },
    timeout: check.timeout === undefined ? HOUR : milliseconds(check.timeout),
    signal,
    alone: true,
  });
  signal.throwIfAborted();

  const inventory = runContext.path(runContext.newFile("tests"));
  const reader = new TestReader({ inventory, root: folder });
  reader.write("stdout", stdout);
  reader.write("stderr", Buffer.from(stderr));
  // Older reports are the user's own, so they are passed over and not removed.
  const fresh = (glob: string): string[] =>
    reportFiles(root, dir, glob)
      .map((path) => join(root, path))
      .filter((path) => (lookAt(path)?.mtimeMs ?? 0) >= began);
  const reports = check.report && check.report !== "verdict" ? fresh(check.report) : [];
  for (const path of reports) await reader.readFile(path);
  if (reports.length === 0) {
    const ofBuilds = buildReportsOf(written, (name) => lookAt(join(folder, name)) !== undefined).flatMap(
      ({ runner, glob }) => fresh(glob).map((path) => ({ runner, path, isOfBuild: true })),
    );
    await reader.readSideReports([...sideReportsIn(places.reports), ...ofBuilds], code);
  }
  const reading = reader.end();
  const tests = "counts" in reading ? reading.counts : undefined;
  return { passed: code === 0 && !tests?.failed, tests, inventory };
}
