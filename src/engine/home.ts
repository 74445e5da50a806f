import { randomInt } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { digest } from "../git/digest.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Places } from "../workspace/run-context.ts";

const ADJECTIVES =
  "amber bold brave brisk calm civil clear clever deft eager fair fleet fond gentle glad hardy keen kind lively loyal lucid merry mild neat nimble patient plain proud quick quiet ready sage sharp shy sober solid spry steady sunny swift tidy true vivid warm wary wise witty young".split(
    " ",
  );
const ANIMALS =
  "badger beaver bison crane curlew deer dove eagle egret falcon ferret finch fox gecko hare hawk heron ibex ibis jay kite koala lark lemur lynx marten mole moose newt okapi orca otter owl panda pika plover puffin quail raven robin seal shrew stoat stork swan tapir tern vole".split(
    " ",
  );

/** `$PAWL_HOME`: a folder for each run, and one for each project that lists its runs. */
export class Home {
  readonly path: string;
  readonly env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.env = env;
    const path = resolve(env.PAWL_HOME || join(env.HOME ?? homedir(), ".pawl"));
    this.path = existsSync(path) ? realpathSync(path) : path;
  }

  /** It ignores itself, so that it can lie inside a repository. */
  create(): Home {
    try {
      mkdirSync(join(this.path, "runs"), { recursive: true, mode: 0o700 });
      accessSync(join(this.path, "runs"), constants.W_OK);
      if (!existsSync(join(this.path, ".gitignore"))) writeFileSync(join(this.path, ".gitignore"), "*\n");
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new UsageError(
        `pawl cannot keep its runs in ${this.path} (${code}). Set PAWL_HOME to a folder that you can write to.`,
      );
    }
    return new Home({ ...this.env, PAWL_HOME: this.path });
  }

  runDir(run: string): string {
    return join(this.path, "runs", run);
  }

  /** A project is a repository with all of its worktrees. */
  places(run: string, commonDir: string): Places {
    return { home: this.path, run: this.runDir(run), project: join(this.path, "projects", digest(commonDir)) };
  }

  has(run: string): boolean {
    return /^[\w-]+$/.test(run) && existsSync(join(this.runDir(run), "journal.db"));
  }

  /** Makes the folder of a run whose name nobody has. */
  claim(taken: Set<string>): string {
    for (let tries = 0; ; tries++) {
      const words = [ADJECTIVES[randomInt(ADJECTIVES.length)], ANIMALS[randomInt(ANIMALS.length)]];
      const name = [...words, ...(tries < 20 ? [] : [randomInt(10 ** 6)])].join("-");
      try {
        if (taken.has(name)) continue;
        mkdirSync(this.runDir(name), { mode: 0o700 });
        return name;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
    }
  }

  enrol(run: string, commonDir: string): void {
    const { project } = this.places(run, commonDir);
    mkdirSync(project, { recursive: true });
    writeFileSync(join(project, "runs"), `${run}\n`, { flag: "a" });
  }

  /** A project's runs, oldest first. */
  runsOf(commonDir: string): string[] {
    const list = join(this.places("", commonDir).project, "runs");
    return existsSync(list)
      ? readFileSync(list, "utf8")
          .split("\n")
          .filter((run) => this.has(run))
      : [];
  }

  allRuns(): string[] {
    return existsSync(join(this.path, "runs"))
      ? readdirSync(join(this.path, "runs")).filter((run) => this.has(run))
      : [];
  }
}
