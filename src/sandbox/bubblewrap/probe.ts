import { readFileSync } from "node:fs";
import { runOnHost } from "../host.ts";
import { findProgram } from "../paths.ts";
import type { Problem } from "../sandbox.ts";

export const CONFINEMENT = [
  "--unshare-all",
  "--unshare-user",
  "--cap-drop",
  "ALL",
  "--new-session",
  "--die-with-parent",
];

const OPT_OUT = "To run with no sandbox at all, pass --sandbox none.";

const INSTALL = `Install it:
  sudo apt install bubblewrap    # Debian, Ubuntu
  sudo dnf install bubblewrap    # Fedora
  sudo pacman -S bubblewrap      # Arch
${OPT_OUT}`;

/** Runs bubblewrap to learn whether it can confine a process here, and whether it can overlay a folder. */
export async function probe(env: NodeJS.ProcessEnv): Promise<{ program: string; overlays: boolean } | Problem> {
  if (process.platform !== "linux") return { problem: "bubblewrap runs only on Linux", fix: "Pass --sandbox srt." };
  const program = findProgram("bwrap", env);
  if (!program) return { problem: "bubblewrap is not installed: there is no bwrap on the PATH", fix: INSTALL };
  const attempt = (...extra: string[]): ReturnType<typeof runOnHost> => {
    const mounts = ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", ...extra];
    return runOnHost(program, [...CONFINEMENT, ...mounts, "/bin/sh", "-c", ":"], { env: {}, timeout: 20_000 });
  };
  if ((await attempt("--overlay-src", "/usr/bin", "--tmp-overlay", "/tmp")).code === 0)
    return { program, overlays: true };
  const { code, stderr } = await attempt();
  if (code === 0) return { program, overlays: false };
  return {
    problem: `bubblewrap cannot start a sandbox: ${stderr.trim() || `exit ${code}`}`,
    fix: namespaceFix(program),
  };
}

function namespaceFix(program: string): string {
  const appArmor = `On Ubuntu 23.10 and later, AppArmor lets only named programs make user namespaces. Name bubblewrap:

sudo tee /etc/apparmor.d/bwrap <<'END'
abi <abi/4.0>,
include <tunables/global>
profile bwrap ${program} flags=(unconfined) {
  userns,
}
END
sudo apparmor_parser -r /etc/apparmor.d/bwrap
`;
  const elsewhere = `Elsewhere, allow user namespaces:
  sudo sysctl -w user.max_user_namespaces=15000
  sudo sysctl -w kernel.unprivileged_userns_clone=1    # where that setting exists
A container has to allow them too; Docker does with
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`;
  return [appArmor, ...(appArmorRestricts() ? [] : [elsewhere]), OPT_OUT].join("\n");
}

function appArmorRestricts(): boolean {
  try {
    return readFileSync("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8").trim() === "1";
  } catch {
    return false;
  }
}
