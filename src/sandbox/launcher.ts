/**
 * The shell script that every sandbox runs first. It talks to pawl over CONTROL, starts the services
 * and then becomes the command. Until then descriptor 2 is pawl's, for whatever goes wrong on the way.
 */
import type { Service } from "../sdk/settings.ts";

/** pawl writes a line to have the command interrupted, and reads `Progress` lines. */
export const CONTROL = 3;
/** Becomes the command's stderr. */
export const STDERR = 4;
/** Open for a sandbox's own `prepare` line, and closed after it. */
export const SPARE = 5;

/** `Progress` goes out by a copy of CONTROL, unless the sandbox has opened another way. */
export const PROGRESS = 8;

/** Each is followed by the service's number, where there is one. */
export type Progress = "waiting" | "failed" | "started";

/** Stays as the command's parent, and as process 1 where there is a namespace. `cat` makes stdin a real pipe. */
const PARENT = `exec 9<&0; { command -p cat <&9 & } | /bin/sh -c "$@" 9<&-; exit`;

/** CONTROL ends when pawl does, however it dies. Forked twice, so that the command has no child it never made. */
const WATCHDOG = `( { while read -r _; do kill -INT $$; done; kill -KILL 0; } <&${CONTROL} >/dev/null & )`;

const PRIVATE = `${CONTROL}>&- ${STDERR}>&- ${PROGRESS}>&-`;

export function launcher(
  argv: string[],
  services: Record<string, Service>,
  prepare = ":",
  progress = `&${CONTROL}`,
): string[] {
  const script = [
    WATCHDOG,
    `{ ${prepare}; } </dev/null >&2 || exit`,
    `exec ${SPARE}>&- ${PROGRESS}>${progress}`,
    ...Object.values(services).flatMap(startService),
    `${report("started")} || exit`,
    `exec "$@" 2>&${STDERR} ${PRIVATE}`,
  ];
  return ["/bin/sh", "-c", PARENT, "pawl", script.join("\n"), "pawl", ...argv];
}

/** A `run` that exits 0 has put its server in the background, as `pg_ctl start` does. */
function startService({ run, ready }: Service, index: number): string[] {
  const shell = (command: string): string => `/bin/sh -c ${quote(command)} ${PRIVATE}`;
  const failed = report("failed", index);
  const start = `( { ${shell(run)} || ${failed}; } </dev/null >&2 & )`;
  if (ready === undefined) return [start];
  const poll = `until ${shell(ready)} </dev/null >/dev/null; do [ $? -ne 127 ] || ${failed}; command -p sleep 0.05; done`;
  return [start, report("waiting", index), poll];
}

function report(progress: Progress, service?: number): string {
  return `echo ${progress} ${service ?? ""} >&${PROGRESS}`;
}

export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
