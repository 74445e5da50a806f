import { basename, isAbsolute } from "node:path";
import type { SandboxSettings } from "../../sdk/settings.ts";
import { runOnHost } from "../host.ts";
import { findProgram } from "../paths.ts";
import type { Problem } from "../sandbox.ts";

/** Docker or Podman, with an image that it already has. */
export interface Engine {
  program: string;
  dialect: "docker" | "podman";
  image: string;
  /** The user and group inside that own what this user owns outside. */
  uid: number;
  gid: number;
}

const TIMEOUT = 30_000;

export async function findEngine(
  env: NodeJS.ProcessEnv,
  { image, engine }: SandboxSettings,
): Promise<Engine | Problem> {
  if (process.platform !== "linux")
    return { problem: "the container sandbox needs an engine on this machine's own kernel", fix: "Use --sandbox srt." };
  if (!image)
    return { problem: "the container sandbox has no image", fix: "Name one in pawl.yaml: sandbox: { image: node:22 }" };
  const names = engine ? [engine] : ["podman", "docker"];
  const program = names.map((name) => (isAbsolute(name) ? name : findProgram(name, env))).find(Boolean);
  if (!program)
    return {
      problem: `there is no ${names.join(" or ")} on the PATH`,
      fix: "Install it, or use --sandbox bubblewrap.",
    };

  const ask = (...args: string[]): ReturnType<typeof runOnHost> => runOnHost(program, args, { env, timeout: TIMEOUT });
  const name = basename(program);
  const [version, info] = await Promise.all([ask("--version"), ask("info")]);
  if (info.code !== 0)
    return {
      problem: `${name} cannot reach its engine: ${info.stderr.trim()}`,
      fix: `Start it, and try: ${name} info`,
    };
  if ((await ask("image", "inspect", image)).code !== 0)
    return {
      problem: `${name} does not have the image ${image}`,
      fix: `pawl pulls nothing by itself: ${name} pull ${image}`,
    };

  // On many systems `docker` is a script that runs Podman.
  const dialect = /podman/i.test(`${version.stdout}`) ? "podman" : "docker";
  const rootIsTheUser = dialect === "docker" && /^\s*rootless$/m.test(`${info.stdout}`);
  const [uid = 0, gid = 0] = rootIsTheUser ? [] : [process.getuid?.(), process.getgid?.()];
  return { program, dialect, image, uid, gid };
}
