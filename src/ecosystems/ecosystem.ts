/** All that pawl knows about one language. Every part is optional. To add one, write a file in languages/ and list it in table.ts. */

import type { Insert } from "../sandbox/sandbox.ts";
import type { ToolchainHints } from "../sandbox/toolchains.ts";
import type { Audit } from "./cheats.ts";
import type { Guard } from "./guards/guard.ts";
import type { LockfileReader } from "./guards/locked-package.ts";
import type { Installation, MissingPackage, UsersProject } from "./installed.ts";
import type { Listing } from "./listing.ts";
import type { Reader } from "./read.ts";
import type { Registries } from "./registries.ts";
import type { Format, JsonFormat, XmlFormat } from "./reports/format.ts";
import type { ScriptLanguage } from "./syntax/script-syntax.ts";
import type { Signs } from "./syntax/signs.ts";
import type { Parser } from "./syntax/syntax-tree.ts";
import type { TestSyntax } from "./syntax/test-syntax.ts";

export interface Ecosystem {
  files?: FileConventions;
  /** For files that hold both checks and ordinary work: the parts that are put back, and the parts that are judged. */
  guards?: { fixed?: Guard[]; settings?: Guard[] };
  /** By file name. A lockfile needs no reader if its tool refuses one that disagrees with the manifest about a source. */
  lockfiles?: Record<string, LockfileReader>;
  inlineTests?: InlineTests;
  parsers?: Parser[];
  /** For every file that its parsers, its test syntaxes or its script match. */
  signs?: Signs;
  testSyntaxes?: TestSyntax[];
  selfRunningTests?: SelfRunningTests;
  script?: ScriptLanguage;
  /** The output formats of its test runners. */
  reports?: Format[];
  /** The report files that they can write. */
  reportFiles?: { xml?: XmlFormat[]; json?: JsonFormat[] };
  runners?: Runners;
  packages?: Packages;
  toolchain?: ToolchainHints;
  audit?: Audit;
  /** The commands that `pawl init` proposes, or nothing if the project is not of this kind. */
  suggest?(project: Project): Suggestions | undefined;
}

/** What a file is, going by its path. */
export interface FileConventions {
  /** File names. A project with no manifest and no tests is new. */
  manifests?: string[];
  tests?: RegExp[];
  /** The folder names of test libraries that a project may commit under vendor/. */
  testLibraries?: RegExp;
  /** Runners' and linters' settings, which a tool loads by name alone, so creating one counts as editing it. */
  settings?: RegExp[];
  /** The settings that a new package needs its own copy of. */
  compilerSettings?: RegExp;
  /** The settings that also hold tests' helpers, so that a new test may need a change to them. */
  fixtures?: RegExp;
  /** Files that decide where the runner comes from. They act during `setup`, so a change could spoil every later check. */
  runnerSources?: RegExp[];
  /** What a package manager leaves in the tree. */
  installed?: RegExp;
  /** Files for which no test could be expected, beyond the usual documents and data. */
  notCode?: RegExp;
  /** Source files that are imported by the path of their folder. */
  importedByFolder?: RegExp;
  /** For each task runner, the files that it reads its tasks from. */
  tasks?: Record<string, string[]>;
}

/** For a language that keeps tests in the file that they test. */
export interface InlineTests {
  extension: string;
  /** A pattern for `git grep` that finds the files with such tests. */
  marker: string;
  /** Absent where a guard of settings covers them. */
  guard?: Guard;
  /** The rest of a source, where its tests bring the `main` that would make all of it look like a check. */
  withoutTests?(source: string): string;
  /** `source`, with the test modules that `other` has. */
  withTestModulesOf?(other: string, source: string): string;
}

/** For a runner that starts each test file as a program, and reports a file that ran no test as one passing test. */
export interface SelfRunningTests {
  usedBy(source: string): boolean;
  /** The tests at the top of a file. One has no name here if it might be skipped or its name is computed. */
  declaredIn(source: string): (string | undefined)[];
  filtersByName(command: string): boolean;
}

/** The programs that checks are run with. A `command` is the words of one simple shell command. */
export interface Runners {
  /** Matches the words that start a test runner. */
  commands?: RegExp;
  /** Matches programs that start several runners, in an order that pawl cannot see. */
  orchestrators?: RegExp;
  /** The programs that runners are started by. */
  launchers?: string[];
  /** Patterns for the packages that count as test tools in any project, since a Makefile may hide their use. */
  packages?: string;
  /** Variables that keep tools off the network, for checks and `build`. */
  offlineEnv?: Record<string, string>;
  /** Variables that make runners name their tests, where they would otherwise only count them. */
  namingEnv?(places: NamingPlaces, check: CheckText): Record<string, string | Addition>;
  /** Variables that make a runner end after one run, where it would wait for files to change. */
  onceEnv?(check: CheckText): Record<string, string>;
  /** Build tools that write test reports into the tree unasked. */
  buildReports?: BuildReports[];
  /** Matches the output of a runner that stopped at its first failure. */
  stoppedEarly?: RegExp;
  /** The flag that this command lacks, if it needs one to go on after a test program has failed. */
  missingKeepGoingFlag?(command: string[]): string | undefined;
  /** The files that a word of a command may stand for. */
  filesNamed?(word: string, command: string[]): string[] | undefined;
  /** Settings files that a command reads and that `files.settings` does not match. */
  settingsOf?(command: string[], dir: string, listing: Listing): string[];
  /** Paths that would be loaded in place of the runner if they were created, for a command and for a whole script. */
  shadowsOf?(command: string[], programs: string[]): string[];
  shadowsIn?(script: string): string[];
}

/** Two folders, as a check sees them. */
export interface NamingPlaces {
  /** Holds each language's `hooks` folder, under the language's name. */
  hooks: string;
  /** A runner's side reports go in here, in a folder with the name of its `Format`. */
  reports: string;
  /** Adds the hooks that see what the project's code replaces. */
  isWatched?: boolean;
}

export interface CheckText {
  /** The check's command, with the scripts that it names and the project's files of tasks. */
  text: string;
  read: Reader;
}

/** A value for a variable that holds a list. It goes in front of any value that the user has given. */
export interface Addition {
  first: string;
  separator: " " | ":";
  /** The programs that read the variable. Where a script sets it afresh, they are started by a shim that adds the value. */
  programs?: string[];
}

export interface BuildReports {
  /** The name of its `Format`. */
  runner: string;
  /** A project that has one of these files is built by it. */
  manifests: string[];
  glob: string;
  /** Whether a command asks it to run tests, so that running none is a fault. */
  runsTests(command: string[]): boolean;
}

/** A file, and the command that installs from it, given its text. */
export type InstallRule = [file: string, command: (text: string) => string | undefined];

/** How dependencies are installed. */
export interface Packages {
  /** The first lockfile that exists decides. `unlocked` is for a project with dependencies and no lockfile. */
  locked?: InstallRule[];
  unlocked?: InstallRule[];
  /** Its commands come after those of the other ecosystems. */
  installsLast?: boolean;
  /** Besides the lockfiles in `locked`, the files whose change makes `setup` run again. */
  inputs?: string[];
  /** Whether a command that pawl chose may build the project as well as download. */
  mayBuild?(command: string, read: Reader): boolean;
  /** Where the modules might lie that a failed command's output says it could not load. */
  filesWanted?(output: string): string[];
  /** The folders of a project that packages are installed into. */
  folders?: string[];
  /** What the user has installed already. */
  installed?(project: UsersProject): Installation[];
  /** Variables that point whatever was installed from the user's checkout at the tree. `hooks` is as in `NamingPlaces`. */
  redirectEnv?(project: UsersProject, hooks: string): Record<string, string> | undefined;
  /** Reads the output of a check that failed for want of a package, and not for a fault in the project's code. */
  missing?(output: string, read: Reader): MissingPackage | undefined;
  /** Adapts what `setup` left in a folder of the tree to an agent, who sees its own home at `home`. */
  beforeSession?(tree: string, dir: string, home: string): void;
  registries?: { manifests: string[]; ask(env: NodeJS.ProcessEnv, project: string): Promise<Registries> };
  /** The user's settings that `setup` gets: variables, and files in the home. */
  variables?: RegExp[];
  settingsFiles?(user: UserFolders): Insert[];
  /** Settings files outside the home, and those in the project that may name further variables. */
  systemFiles?: string[];
  installationFiles?(env: NodeJS.ProcessEnv): string[];
  projectFiles?: string[];
  /** Settings, as text by path in the home, without which a check cannot find what `setup` installed. No credentials. */
  lastingSettings?(files: Insert[]): Record<string, string>;
  /** Variables that let an agent run the package manager. */
  agentEnv?(env: NodeJS.ProcessEnv, project: string, isNew: boolean): Record<string, string>;
  /** Variables that put download caches in `folder`. Only for caches that nothing needs once `setup` is over. */
  cacheEnv?(folder: string): Record<string, string>;
  download?: Download;
}

export interface UserFolders {
  env: NodeJS.ProcessEnv;
  home: string;
  config: string;
}

/** How to download packages without running any of their code, so that a registry's token can be used safely. */
export interface Download {
  /** Matches the names of the files that say which packages to get, and that no downloader runs. */
  manifests: RegExp;
  commands(request: DownloadRequest, has: (name: string) => boolean): (string | false)[];
  /** Variables for those commands. */
  env?: Record<string, string>;
  /** Variables that make `setup` use what was downloaded, and not ask a registry that would now refuse it. */
  setupEnv?(wheels: string): Record<string, string>;
  /** The folders of the home that the downloads are left in. */
  inHome?: string[];
}

export interface DownloadRequest {
  /** The tree to download in, and the one that the packages are for. */
  root: string;
  target: string;
  setup: { command: string; dir: string };
  /** The manifests that the work has changed. */
  changed: string[];
  /** A folder for package files that are not kept in a cache. */
  wheels: string;
}

/** Commands for a project. Each is a guess until it has been run. */
export interface Suggestions {
  setup?: string;
  /** For when the tests cannot run on what is installed already. */
  setupIfMissing?: string;
  tests?: string;
  types?: string;
  lint?: string;
  /** Prints a percentage that `coveragePattern` finds. */
  coverage?: string;
  coveragePattern?: string;
  bench?: string;
  /** A glob of the source files, and a command that lints the one called `{}`. */
  sources?: string;
  lintFile?: string;
  /** Prints the installed version of `{package}`. */
  installed?: string;
  /** Why the project's manifest could not be read. */
  fault?: string;
}

export interface Project {
  read(name: string): string | undefined;
  /** Whether any path matches. */
  has(pattern: RegExp): boolean;
  /** The user's variables. */
  env: NodeJS.ProcessEnv;
  /** For asking what the user has installed. */
  users: UsersProject;
  /** What pawl would run by itself. */
  setup?: string;
  /** The user has said that nothing is to be installed. */
  isSetupOff?: boolean;
}
