import type { Readable, Writable } from "node:stream";
import type { SandboxKind, Service } from "../sdk/settings.ts";

/** A folder of pawl's own that a process needs. `Sandbox.inside` says where it appears. */
export interface Share {
  name: string;
  path: string;
  writable: boolean;
}

/** A folder or file that appears at `at`, relative to the tree, or to the home when it starts with `~/`. */
export interface Insert {
  path: string;
  at: string;
  writable: boolean;
  /** It is only a link to `path`, which the policy shows at its own place, less whatever is hidden there. */
  isLink?: boolean;
  /** Where the sandbox has overlays, a command may write in this folder, and its writes are thrown away. */
  discardsWrites?: boolean;
}

/** Wherever the folder `path` appears, it shows the files of `under` beneath its own. Writes never reach `under`. */
export interface Layer {
  path: string;
  under: string;
  /** An empty folder on the same disk, for the overlay's own use. */
  scratch: string;
}

export type Network =
  /** A loopback of its own and nothing else. */
  | { kind: "none" }
  /** The listed hosts, through a proxy that reports each other `host:port`. With `admitsAll`, it only reports them. */
  | {
      kind: "hosts";
      allow: string[];
      onRefused: (host: string, port: number) => void;
      admitsAll?: boolean;
      /** Variables that name a proxy of the user's to go through, beside those of their environment. */
      upstream?: NodeJS.ProcessEnv;
    }
  | { kind: "open" };

/** All that one process may see and do, beyond the system and the toolchains on the PATH. Paths are the host's. */
export interface Policy {
  tree: string;
  /** Where the process starts, relative to the tree. */
  cwd: string;
  home: string;
  /** What becomes of writes to the tree and the home. Only a sandbox with `discardsWrites` honours `discarded`. */
  writes: "kept" | "discarded";
  shares: Share[];
  inserts: Insert[];
  /** Only a sandbox with `discardsWrites` has the overlays for these. */
  layers?: Layer[];
  /** Links to make at absolute paths. Only bubblewrap makes them. */
  links?: { at: string; to: string }[];
  /** Absolute paths that appear at the same place inside. */
  read: string[];
  write: string[];
  /** Those of them that are also found from the tree, by a relative path such as `../shared`. Only bubblewrap can do this. */
  beside?: { path: string; at: string }[];
  /** Folders for the two ends of the PATH, as the process sees them. */
  path?: { first: string[]; last: string[] };
  /** Invisible even under a readable path: the user's checkout and `$PAWL_HOME`. A deeper `read` or `write` wins. */
  hide: string[];
  /** Set on top of the sandbox's own allow-list (PATH, HOME, locale, toolchain roots). */
  env: Record<string, string>;
  network: Network;
  /** The host's loopback ports, reachable at the same number on the loopback inside. */
  ports: number[];
  services: Record<string, Service>;
  gpu: boolean;
  bounds?: Bounds;
  /** Values that are hidden in whatever the process prints. */
  secrets?: string[];
}

/** How much a process may use, with all that it starts. Sizes are in bytes, and infinity is no bound. */
export interface Bounds {
  memory: number;
  processes: number;
  /** Half of the free space when absent. */
  disk?: number;
  /** Called if it was ended for what it wrote. */
  onPastDiskLimit?(): void;
  /** Called if the disk had no room at some moment while it ran, whoever filled it. */
  onDiskFull?(): void;
}

export interface Exit {
  /** As a shell reports it: 126 or 127 when the program cannot start, 128 + n after signal n. */
  code: number;
  /** Set when the sandbox or a service failed to start, so that the command never ran. */
  problem?: string;
  /** Set when it was ended for passing one of its bounds. It names the bound, and says how to raise it. */
  overran?: string;
}

export interface Child {
  /** The first process, on this machine. It is absent if none was started. */
  pid?: number;
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Settles once the command has exited and nothing that it started is left. Never rejects. */
  exit: Promise<Exit>;
  /** Sends SIGINT to the command. */
  interrupt(): void;
  /** Ends the command and everything that it started. */
  kill(): void;
}

export interface Sandbox {
  kind: SandboxKind;
  /** When false, the caller restores the tree after a process whose writes should not last. */
  discardsWrites: boolean;
  /** Where a process sees the host's `path`, given as the `tree`, the `home` or the share of that name. */
  inside(name: string, path: string): string;
  /** The process dies with pawl, even when pawl is killed. */
  start(argv: string[], policy: Policy): Promise<Child>;
}

/** Why something cannot work on this machine, and what to type. */
export interface Problem {
  problem: string;
  fix: string;
}
