/** Sets a check up so that its runners name their tests, and finds the reports that they then write. */

import { join } from "node:path";
import { buildReportsOf, copyHooks, HOOKS_FOLDER, namingEveryTest, sideReportsIn } from "../../ecosystems/naming.ts";
import { readerOf } from "../../ecosystems/read.ts";
import type { TestReader } from "../../ecosystems/reports/reader.ts";
import { lookAt, makeEmpty, removeInside } from "../../git/files.ts";
import type { Tree } from "../../git/tree.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Policy, Sandbox } from "../../sandbox/sandbox.ts";
import type { CheckRequest } from "../context.ts";
import { endingsEnv, endingsIn } from "./endings.ts";
import { reportFiles } from "./report-files.ts";
import { replacementsIn, watchEnv } from "./watch.ts";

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
  prepare(
    command: string,
    policy: Policy,
    sandbox: Sandbox,
    request: CheckRequest,
  ): { command: string; policy: Policy } {
    const [tree, { check, isWatched, showsEndings }] = [this.#tree, request];
    const hooks = { name: "hooks", path: join(tree.dir, "hooks"), writable: false };
    const reports = { name: "reports", path: makeEmpty(join(tree.dir, "reports")), writable: true };
    if (!withHooks.has(tree) || !lookAt(hooks.path)) copyHooks(join(hooks.path, HOOKS_FOLDER));
    withHooks.add(tree);
    for (const { glob } of this.#builds)
      for (const path of reportFiles(tree.path, this.#dir, glob)) removeInside(tree.path, path);
    const places = {
      hooks: join(sandbox.inside(hooks.name, hooks.path), HOOKS_FOLDER),
      reports: sandbox.inside(reports.name, reports.path),
      isWatched,
    };
    const env = {
      ...policy.env,
      ...(isWatched && watchEnv(check, places.reports, sandbox.inside("tree", tree.path))),
      ...(showsEndings && endingsEnv(places.reports)),
    };
    const [here, top] = [readerOf(tree.path, this.#dir), readerOf(tree.path, ".")];
    const named = namingEveryTest(command, env, places, (name) => here(name) ?? top(name));
    return {
      command: named.command,
      policy: { ...policy, env: named.env, shares: [...policy.shares, hooks, reports] },
    };
  }

  /** What the hooks of a watched run saw. */
  seen(sandbox: Sandbox, { isWatched, showsEndings }: CheckRequest): Pick<CheckResult, "replaced" | "endings"> {
    const [reports, root] = [join(this.#tree.dir, "reports"), sandbox.inside("tree", this.#tree.path)];
    return {
      ...(isWatched && { replaced: replacementsIn(reports, root) }),
      ...(showsEndings && { endings: endingsIn(reports, root) }),
    };
  }

  readInto(tests: TestReader, exitCode: number): Promise<void> {
    const { path: tree, dir } = this.#tree;
    const written = sideReportsIn(join(dir, "reports"));
    const built = this.#builds.flatMap(({ runner, glob }) =>
      reportFiles(tree, this.#dir, glob).map((path) => ({ runner, path: join(tree, path), isOfBuild: true })),
    );
    const expected = exitCode === 0 ? this.#builds.find(({ asked }) => asked)?.runner : undefined;
    return tests.readSideReports([...written, ...built], exitCode, expected);
  }
}
