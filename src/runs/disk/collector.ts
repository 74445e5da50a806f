import { existsSync, mkdirSync, mkdtempSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Home } from "../../engine/home.ts";
import { isDriven, lock } from "../../engine/local/lock.ts";
import { StoredRun, withRun } from "../../engine/stored-run.ts";
import { remove } from "../../git/files.ts";
import { notingLocks, refLocks } from "../../git/own-locks.ts";
import { Repository } from "../../git/repository.ts";
import { UsageError } from "../../sandbox/usage-error.ts";
import { listing, removablePartsOf } from "./removable.ts";
import { sizeOf } from "./sizes.ts";

export interface Policy {
  /** In milliseconds. Whatever can be removed, and has been idle this long, is removed. */
  olderThan: number;
  /** In bytes. While the home is larger, newer things that can be removed go too, oldest first. */
  cap?: number;
  dryRun?: boolean;
  /** A run that is about to be driven. */
  spare?: string;
}

export interface Collected {
  freed: { what: "trees" | "run" | "downloads" | "leftovers"; name: string; bytes: number }[];
  kept: { run: string; why: string; bytes: number }[];
  /** The size of the home afterwards. */
  bytes: number;
}

const DAY = 86_400_000;
const RUNNING = "it is running";

/** Frees disk in `$PAWL_HOME`. It never takes a live run, a result that is not merged, or work that a resume needs. */
export class Collector {
  readonly #home: Home;
  readonly #env: NodeJS.ProcessEnv;
  readonly #policy: Policy;
  readonly #collected: Collected = { freed: [], kept: [], bytes: 0 };

  constructor(home: Home, env: NodeJS.ProcessEnv, policy: Policy) {
    this.#home = home;
    this.#env = env;
    this.#policy = policy;
  }

  async collect(): Promise<Collected> {
    this.#collected.bytes = await sizeOf(this.#home.path);
    await this.#leftovers();
    const finished: { name: string; idleSince: number }[] = [];
    for (const name of this.#home.allRuns()) {
      await this.#idle(name, async (run) => {
        const { trees, needed, idleSince } = await removablePartsOf(run, this.#env);
        await this.#free("trees", name, trees);
        if (!needed) finished.push({ name, idleSince });
        return needed;
      });
    }
    for (const { name, idleSince } of finished.sort((a, b) => a.idleSince - b.idleSince)) {
      await this.#idle(name, async (run) => {
        if (!this.#isDue(idleSince)) return "it is recent";
        // It may have been resumed since it was looked at.
        const { needed } = await removablePartsOf(run, this.#env);
        return needed ?? this.#drop(run, { branch: true });
      });
    }
    for (const project of listing(join(this.#home.path, "projects"))) await this.#downloads(project);
    return this.#collected;
  }

  /** Removes a run that a person names, whatever it holds. Its result stays in the repository, on its branch. */
  async discard(names: string[]): Promise<Collected> {
    for (const name of names) new StoredRun(this.#home, name).close();
    this.#collected.bytes = await sizeOf(this.#home.path);
    for (const name of names) await this.#idle(name, (run) => this.#drop(run, { branch: false }));
    return this.#collected;
  }

  #isDue(idleSince: number): boolean {
    const { olderThan, cap = Number.POSITIVE_INFINITY } = this.#policy;
    return Date.now() - idleSince >= olderThan || this.#collected.bytes > cap;
  }

  /**
   * Runs `task` under the run's lock, so that nothing resumes it meanwhile. `task` may return why the run has to stay.
   */
  async #idle(name: string, task: (run: StoredRun) => Promise<string | undefined>): Promise<void> {
    const folder = this.#home.runDir(name);
    const why = await withRun(this.#home, name, async (run) => {
      // A new run has no driver for a moment.
      const starting = run.journal.length === 1 && Date.now() - run.started.time < DAY;
      const release = run.live || starting || name === this.#policy.spare ? undefined : lock(folder);
      return release ? task(run).finally(release) : RUNNING;
    }).catch((error: Error) => error.message);
    if (why) this.#collected.kept.push({ run: name, why, bytes: await sizeOf(folder) });
  }

  async #drop(run: StoredRun, { branch }: { branch: boolean }): Promise<undefined> {
    const { origin } = run.started;
    if (!this.#policy.dryRun && existsSync(origin.root)) {
      const repository = new Repository(origin.root, origin.commonDir, this.#env);
      await (branch ? removeRefs(run, repository) : leaveResult(run, repository));
    }
    const counted = this.#policy.dryRun ? this.#collected.freed.find(({ name }) => name === run.name)?.bytes : 0;
    await this.#free("run", run.name, [run.places.run], counted);
    return undefined;
  }

  /** Folders of runs that never began, and what an interrupted collection left. */
  async #leftovers(): Promise<void> {
    const neverBegun = listing(join(this.#home.path, "runs")).filter(
      (folder) => !existsSync(join(folder, "journal.db")) && Date.now() - statSync(folder).mtimeMs > DAY,
    );
    await this.#free("leftovers", "runs that never began", [...neverBegun, ...listing(this.#trash)]);
  }

  async #downloads(project: string): Promise<void> {
    const [downloads, list] = [join(project, "downloads"), join(project, "runs")];
    if (!existsSync(downloads) || !this.#isDue(statSync(existsSync(list) ? list : downloads).mtimeMs)) return;
    // A scratch run uses them too, and has no driver.
    const busy =
      this.#collected.kept.some(({ why }) => why === RUNNING) ||
      this.#home.allRuns().some((name) => isDriven(this.#home.runDir(name)));
    if (!busy) await this.#free("downloads", basename(project), [downloads, `${downloads}-fetched`].filter(existsSync));
  }

  get #trash(): string {
    return join(this.#home.path, "trash");
  }

  /** Each folder is first moved aside, so that a crash leaves it whole or gone. */
  async #free(what: Collected["freed"][number]["what"], name: string, paths: string[], counted = 0): Promise<void> {
    if (paths.length === 0) return;
    const bytes = (await sizeOf(...paths)) - counted;
    for (const path of this.#policy.dryRun ? [] : paths) {
      mkdirSync(this.#trash, { recursive: true });
      const bin = mkdtempSync(join(this.#trash, "bin-"));
      renameSync(path, join(bin, "gone"));
      remove(bin);
    }
    this.#collected.freed.push({ what, name, bytes });
    this.#collected.bytes = Math.max(0, this.#collected.bytes - bytes);
  }
}

/** The branch goes only if it is as pawl left it, and checked out nowhere. */
async function removeRefs(run: StoredRun, { git, env, commonDir }: Repository): Promise<void> {
  const tips = [run.ledger().delivered, run.delivery(env).lastMove()[1]];
  const branch = `refs/heads/${run.started.branch}`;
  const format = "--format=%(refname) %(objectname) %(worktreepath)";
  const refs = (await git.text(["for-each-ref", format, `refs/pawl/${run.name}/`, branch])).split("\n");
  const ours = refs
    .map((line) => line.split(" "))
    .filter(([ref, commit, worktree]) => ref && (ref !== branch || (tips.includes(commit) && !worktree)));
  const input = ours.map(([ref, commit]) => `delete ${ref} ${commit}\n`).join("");
  const locks = [
    ...refLocks(commonDir, ["packed-refs", ...ours.map(([ref = ""]) => ref)]),
    join(commonDir, "packed-refs.new"),
  ];
  const { code, stderr } = await notingLocks(join(run.places.run, "locking"), { locks }, () =>
    git.attempt(["update-ref", "--stdin"], { input }),
  );
  if (code !== 0) throw new Error(`git could not remove its branch: ${stderr.trim()}`);
}

async function leaveResult(run: StoredRun, { git, env }: Repository): Promise<void> {
  const { branch } = run.started;
  if (!branch) return;
  const result = await run.result(env);
  if ((await git.maybe(["merge-base", "--is-ancestor", result, `refs/heads/${branch}`])) !== undefined) return;
  if ((await git.maybe(["branch", branch, result])) === undefined)
    throw new UsageError(`${branch} does not hold its result. Rename that branch, and try again`);
}
