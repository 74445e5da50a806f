/** What a policy makes of `docker run`. Nothing is mounted that the policy does not name, and no variable is on it. */
import { join, resolve } from "node:path";
import { mostThreads } from "../bounds.ts";
import { real } from "../paths.ts";
import { hiddenUnder, inside, placesOf } from "../places.ts";
import type { Policy } from "../sandbox.ts";
import type { Engine } from "./engine.ts";

/** A file or folder of pawl's own, to be read at `at`. */
export interface OwnMount {
  path: string;
  at: string;
}

const CONFINEMENT = [
  ...["--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges"],
  // Otherwise SELinux would refuse every mount, unless the user's files were given new labels.
  ...["--security-opt", "label=disable"],
  ...["/tmp", "/var/tmp", "/run"].flatMap((at) => ["--tmpfs", `${at}:exec,mode=1777`]),
];

/** Unless told not to, Podman fills a tmpfs with a copy of what it covers. Docker never does, and refuses the option. */
const EMPTY = { docker: [], podman: ["notmpcopyup"] };

const GPU = { docker: ["--gpus", "all"], podman: ["--device", "nvidia.com/gpu=all"] };

export function runArguments(engine: Engine, name: string, policy: Policy, options: OwnMount[]): string[] {
  const { dialect, uid, gid, image } = engine;
  return [
    ...["run", "--rm", "--interactive", "--name", name, "--pull", "never", "--log-driver", "none", "--no-healthcheck"],
    ...CONFINEMENT,
    ...["--user", `${uid}:${gid}`],
    ...(dialect === "podman" && uid !== 0 ? ["--userns", "keep-id"] : []),
    ...["--network", policy.network.kind === "open" ? "host" : "none"],
    ...(Number.isFinite(policy.bounds?.memory) ? ["--memory", `${Math.floor(policy.bounds?.memory ?? 0)}`] : []),
    ...(mostThreads(policy) ? ["--pids-limit", `${mostThreads(policy)}`] : []),
    ...(policy.gpu ? GPU[dialect] : []),
    ...mounts(engine, policy, options).flatMap((fields) => ["--mount", fields.map(csv).join(",")]),
    ...["--entrypoint", "/bin/sh", image, join(inside("launch"), "start")],
  ];
}

function mounts({ dialect }: Engine, policy: Policy, options: OwnMount[]): string[][] {
  const named = [policy.read, policy.write].flatMap((paths) =>
    paths.map((path) => ({ path, at: resolve(path), writable: paths === policy.write })),
  );
  const shown = named.map(({ path, at }) => ({ at, shows: real(path) }));
  const masks = policy.hide.flatMap((path) => hiddenUnder(path, shown));
  const bind = (path: string, at: string, writable = false): [string, string[]] => [
    at,
    ["type=bind", `source=${path}`, `target=${at}`, ...(writable ? [] : ["readonly"])],
  ];
  // An engine refuses two mounts at one place, so the later in this list replaces the earlier.
  const all = new Map([
    ...named.map(({ path, at, writable }) => bind(path, at, writable)),
    ...masks.map(({ at, folder }): [string, string[]] =>
      folder ? [at, ["type=tmpfs", `target=${at}`, "tmpfs-mode=0555", ...EMPTY[dialect]]] : bind("/dev/null", at),
    ),
    ...placesOf(policy).map(({ path, at, writable }) => bind(path, at, writable)),
    ...options.map(({ path, at }) => bind(path, at)),
  ]);
  return [...all.values()];
}

/** Both engines read `--mount` as a line of CSV, so a comma in a path would otherwise start a new option. */
function csv(field: string): string {
  return /[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
}
