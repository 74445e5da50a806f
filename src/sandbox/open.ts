import type { SandboxKind, SandboxSettings } from "../sdk/settings.ts";
import { bounded } from "./bounds.ts";
import { openBubblewrap } from "./bubblewrap/bubblewrap.ts";
import { openNone } from "./none.ts";
import type { Problem, Sandbox } from "./sandbox.ts";
import type { ToolchainHints } from "./toolchains.ts";

const SANDBOXES: Record<
  SandboxKind,
  (env: NodeJS.ProcessEnv, hints: ToolchainHints[], settings: SandboxSettings) => Promise<Sandbox | Problem>
> = {
  bubblewrap: (env, hints) => openBubblewrap(env, hints),
  container: async (env, _, settings) => (await import("./container/container.ts")).openContainer(env, settings),
  srt: async (env, hints) => (await import("./srt/srt.ts")).openSrt(env, hints),
  none: async (env, hints) => openNone(env, hints),
};

/** Opens the sandbox asked for, or this system's default, having seen it run a process. Never falls back to another. */
export async function openSandbox(
  kind: SandboxKind | undefined,
  env: NodeJS.ProcessEnv,
  hints: ToolchainHints[],
  settings: SandboxSettings = {},
): Promise<Sandbox | Problem> {
  if (process.platform === "win32") {
    return {
      problem: "pawl does not run on Windows itself",
      fix: "Run it inside WSL 2: type `wsl --install`, then install Node, git and bubblewrap there.",
    };
  }
  const sandbox = await SANDBOXES[kind ?? (process.platform === "darwin" ? "srt" : "bubblewrap")](env, hints, settings);
  return "problem" in sandbox ? sandbox : bounded(sandbox);
}
