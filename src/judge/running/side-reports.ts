/** Sets a check up so that its runners name their tests, and finds the reports that they then write. */

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildReportsOf, copyHooks, namingEveryTest } from "../../ecosystems/naming.ts";
import type { TestReader } from "../../ecosystems/reports/reader.ts";
import { formatNamed } from "../../ecosystems/table.ts";
import { lookAt, makeEmpty, removeInside } from "../../git/files.ts";
import type { Tree } from "../../git/tree.ts";
import type { Policy, Sandbox } from "../../sandbox/sandbox.ts";
import { reportFiles } from "./report-files.ts";

const withHooks = new WeakSet<Tree>();

export class SideReports {
  readonly #tree: Tree;
  readonly #dir: string;
  readonly #builds: ReturnType<typeof buildReportsOf>;

  constructor(tree: Tree, dir: string, command: string) {
    this.#tree = tree;
    this.#dir = dir;
    this.#builds = buildReportsOf(command, (name) => lookAt(join(tree.path, dir, name)) !== undefined);
  }

  /** Whether some will be written in the tree, whose writes then have to be kept. */
  get areInTree(): boolean {
    return this.#builds.length > 0;
  }

  /** Clears away any report that is stale or planted, and gives the command and the policy to run. */
  prepare(command: string, policy: Policy, sandbox: Sandbox): { command: string; policy: Policy } {
    const tree = this.#tree;
    const hooks = { name: "hooks", path: join(tree.dir, "hooks"), writable: false };
    const reports = { name: "reports", path: makeEmpty(join(tree.dir, "reports")), writable: true };
    if (!withHooks.has(tree) || !lookAt(hooks.path)) copyHooks(hooks.path);
    withHooks.add(tree);
    for (const { glob } of this.#builds)
      for (const path of reportFiles(tree.path, this.#dir, glob)) removeInside(tree.path, path);
    const named = namingEveryTest(command, policy.env, {
      hooks: sandbox.inside(hooks.name, hooks.path),
      reports: sandbox.inside(reports.name, reports.path),
    });
    return {
      command: named.command,
      policy: { ...policy, env: named.env, shares: [...policy.shares, hooks, reports] },
    };
  }

  readInto(tests: TestReader, exitCode: number): Promise<void> {
    const { path: tree, dir } = this.#tree;
    const folder = join(dir, "reports");
    const written = readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && formatNamed(entry.name))
      .flatMap(({ name: runner }) =>
        readdirSync(join(folder, runner))
          .filter((name) => /\.(jsonl|xml|trx)$/.test(name))
          .map((name) => ({ runner, path: join(folder, runner, name) })),
      );
    const built = this.#builds.flatMap(({ runner, glob }) =>
      reportFiles(tree, this.#dir, glob).map((path) => ({ runner, path: join(tree, path), isOfBuild: true })),
    );
    const expected = exitCode === 0 ? this.#builds.find(({ asked }) => asked)?.runner : undefined;
    return tests.readSideReports([...written, ...built], exitCode, expected);
  }
}
