import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type PackageManagerAccess, packageManagerAccess } from "../ecosystems/package-managers.ts";
import { merged, RUNNERS } from "../ecosystems/table.ts";
import { isUsersOwn } from "../git/origin.ts";
import { Pool } from "../git/pool.ts";
import { Tree } from "../git/tree.ts";
import { pick } from "../sandbox/environment.ts";
import { failingWithAnyLine } from "../sandbox/multiline-command.ts";
import type { Policy, Share } from "../sandbox/sandbox.ts";
import { CleanRoom, type PreparationFailure } from "./clean-room.ts";
import { HOUR, type Outcome, runCommand } from "./command.ts";
import { Confinement } from "./confinement.ts";
import { layIncludedScripts } from "./included.ts";
import { Installer } from "./installer.ts";
import { knownSecrets } from "./known-secrets.ts";
import { hiddenScript, whatItLacked } from "./lacked.ts";
import { SharedSetups } from "./shared-setups.ts";
import { UsersEnvironment } from "./users-environment.ts";
import type { StepLog, WorkspaceOptions } from "./workspace-options.ts";

/** Tests may depend on these, so they are as the user has them. */
const OF_THE_TERMINAL = /^(TERM|COLORTERM|NO_COLOR|FORCE_COLOR|CI)$/;

/** A run's trees: those that agents work in, and clean ones, in pools that never mix. */
export class Workspace {
  readonly confinement: Confinement;
  readonly secrets: string[];
  /** The variables of checks, `build` and commands. These have no network, so tools should not try it. */
  readonly commandEnv: Record<string, string>;
  readonly usersEnvironment: UsersEnvironment;
  readonly #installer: Installer;
  readonly #shared: SharedSetups;
  readonly #options: WorkspaceOptions;
  readonly #pools = new Map<string, Pool>();
  readonly #rooms = new Map<Tree, CleanRoom>();
  #access?: Promise<PackageManagerAccess>;

  constructor(options: WorkspaceOptions) {
    this.#options = options;
    this.secrets = knownSecrets(options);
    this.confinement = new Confinement(options.origin, options.settings, options.env, options.hide, this.secrets);
    this.commandEnv = {
      ...pick(options.env, (name) => OF_THE_TERMINAL.test(name)),
      ...merged(RUNNERS.map(({ offlineEnv }) => offlineEnv)),
    };
    this.usersEnvironment = new UsersEnvironment(options);
    this.#shared = new SharedSetups({
      trees: join(options.dir, "trees"),
      overlays: options.sandbox.discardsWrites,
      open: (dir) => this.#open(dir),
    });
    this.#installer = new Installer(options, {
      secrets: this.secrets,
      setupOf: (root) => this.usersEnvironment.setupOf(root),
      access: () => this.access,
      stage: (...parts) => this.#stage(...parts),
      pool: (kind) => this.#pool(kind),
      shared: this.#shared,
    });
  }

  get access(): Promise<PackageManagerAccess> {
    const { env, origin, standIn = origin.trusted ?? origin.root } = this.#options;
    const folder = join(standIn, origin.dir);
    this.#access ??= packageManagerAccess(env, folder, {
      newProject: !readdirSync(folder).some((name) => !name.startsWith(".") && !/\.(md|ya?ml)$/.test(name)),
    });
    return this.#access;
  }

  /**
   * Lends a tree at `commit` to write in. If this step was interrupted, it gets its own tree back as it
   * was left, unless the disk was full. No other step gets that tree until `finished` says that this one is.
   */
  work<Result>(
    stepLog: StepLog,
    commit: string,
    finished: (key: string) => boolean,
    task: (tree: Tree, found: { partial: boolean; unready?: PreparationFailure }) => Promise<Result>,
  ): Promise<Result> {
    const rank = ({ state }: Tree): number => {
      if (state.holder === stepLog.key) return 2;
      if (state.holder !== undefined && !finished(state.holder)) return -1;
      return state.commit === commit ? 1 : 0;
    };
    return this.#pool("work").use(rank, async (tree) => {
      if (tree.state.holder === stepLog.key && !tree.state.damaged)
        return task(tree, { partial: true, unready: await this.#renew(tree, stepLog) });
      if (tree.state.setAside) tree.update({ setAside: undefined });
      await tree.moveTo(commit);
      const unready = await this.#installer.setUp(tree, stepLog, { wipe: false });
      if (unready) return task(tree, { partial: false, unready });
      this.hold(tree, stepLog.key);
      return task(tree, { partial: false });
    });
  }

  /** Sets an interrupted step's tree up again if the included files have changed, and keeps the step's work. */
  async #renew(tree: Tree, stepLog: StepLog): Promise<PreparationFailure | undefined> {
    if (!tree.state.setAside && !this.#installer.hasOldIncluded(tree)) return undefined;
    const setAside = tree.state.setAside ?? (await tree.preview());
    tree.update({ setAside, dirty: true });
    await tree.moveTo(tree.state.commit ?? "");
    const unready = await this.#installer.setUp(tree, stepLog, { wipe: true });
    this.hold(tree, stepLog.key);
    await tree.layOut(setAside);
    // If `setup` failed, the next resume has to try it again.
    tree.update({ setAside: undefined, ...(unready && { includedVersion: undefined }) });
    return unready;
  }

  hold(tree: Tree, holder: string): void {
    this.#plantGit(tree);
    tree.update({ holder, dirty: true, damaged: undefined });
  }

  /**
   * Lends a clean copy of `commit`. Checks, reviewers and probes each have a pool, so no agent sees a check's tree.
   * An act uses the checks' pool, unless those trees are whole only inside the sandbox.
   */
  clean<Result>(
    kind: "check" | "act" | "review" | "probe",
    stepLog: StepLog,
    commit: string,
    task: (room: CleanRoom, unready?: PreparationFailure) => Promise<Result>,
  ): Promise<Result> {
    const [forVerdicts, unconfined] = [kind === "check" || kind === "act", kind === "act" || kind === "probe"];
    return this.#pool(kind === "act" && !this.#installer.sharesSetups ? "check" : kind).use(
      ({ state }) => (state.commit === commit ? 1 : 0),
      async (tree) => {
        const room = this.#rooms.get(tree) ?? new CleanRoom(tree);
        this.#rooms.set(tree, room);
        const { build } = this.#options.settings;
        const unready = await room.prepare(commit, {
          setUp: async () => {
            const failure = await this.#installer.setUp(tree, stepLog, { wipe: true, forVerdicts, unconfined });
            await layIncludedScripts(this.#options, tree);
            return failure;
          },
          build:
            build && forVerdicts
              ? () => this.#stage("build", build, tree, stepLog, { env: this.commandEnv })
              : undefined,
        });
        this.#plantGit(tree);
        return task(room, unready);
      },
    );
  }

  /**
   * The policy for a process in `tree`, whose `.git` needs the store's objects. A process that `hasOwnPackages`, as `setup`
   * does, is not lent those that the user has installed.
   */
  policy(tree: Tree, more: Partial<Policy> = {}, { hasOwnPackages = false } = {}): Policy {
    const shares = [this.#objects, ...(more.shares ?? [])];
    const shown = [...this.#rooms.keys()].filter((other) => shares.some(({ path }) => path === other.path));
    const layers = [tree, ...shown].flatMap((one) => this.#shared.layersOf(one));
    const policy = this.confinement.policy(tree, { ...more, shares, layers }, hasOwnPackages);
    return hasOwnPackages ? policy : this.usersEnvironment.addTo(policy);
  }

  /** What a command that failed in `tree` lacked. It is asked only of the user's own commit, as it looks at their files. */
  lacked(tree: Tree, command: string, { evidence, unable }: Pick<Outcome, "evidence" | "unable">): string | undefined {
    if (!isUsersOwn(this.#options.origin, tree.state.commit)) return undefined;
    const script = this.usersEnvironment.hiddenIn(command);
    if (script) return hiddenScript(script);
    return unable ? undefined : whatItLacked(this.#options, tree, evidence);
  }

  get #objects(): Share {
    return { name: "objects", path: this.#options.store.objects, writable: false };
  }

  #plantGit(tree: Tree): void {
    tree.plantGit(this.#options.sandbox.inside(this.#objects.name, this.#objects.path));
  }

  #pool(kind: string): Pool {
    const pool = this.#pools.get(kind) ?? new Pool(join(this.#options.dir, "trees", kind), (dir) => this.#open(dir));
    this.#pools.set(kind, pool);
    return pool;
  }

  #open(dir: string): Tree {
    const { store, origin } = this.#options;
    const foreign = [
      ...origin.included,
      ...this.confinement.inserts.map(({ at }) => at),
      ...this.usersEnvironment.inTree,
    ];
    return new Tree(dir, store, foreign);
  }

  async #stage(
    stage: PreparationFailure["stage"],
    command: string,
    tree: Tree,
    stepLog: StepLog,
    more: Partial<Policy>,
  ): Promise<PreparationFailure | undefined> {
    this.#plantGit(tree);
    const options = { log: stepLog.begin(stage, command), timeout: HOUR, signal: stepLog.signal };
    const outcome = await runCommand(
      this.#options.sandbox,
      await failingWithAnyLine(command),
      this.policy(tree, more, { hasOwnPackages: stage === "setup" }),
      options,
    );
    if (!outcome.failure) return undefined;
    const lacked = this.lacked(tree, command, outcome);
    const failure = `${stage} (${command}) failed: ${lacked ?? outcome.failure}`;
    return { ...outcome, stage, failure, ...(lacked && { unable: true }) };
  }
}
