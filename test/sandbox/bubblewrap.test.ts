import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gpuPaths } from "../../src/sandbox/bubblewrap/system.ts";
import { openSandbox } from "../../src/sandbox/open.ts";
import { findProgram, real } from "../../src/sandbox/paths.ts";
import { has, PATH } from "../support/tools.ts";
import { Site } from "./site.ts";

describe.runIf(process.platform === "linux")("bubblewrap", () => {
  /** Opens the default sandbox on a machine whose `bwrap` is this script. */
  const openWith = (script: string): ReturnType<typeof openSandbox> => {
    const site = new Site("bubblewrap");
    site.file("bin/bwrap", `#!/bin/sh\n${script}\n`, 0o755);
    return openSandbox(undefined, { PATH: join(site.top, "bin"), HOME: site.user }, []);
  };

  test("is the default, and nothing takes its place when it is missing", async () => {
    expect(await openSandbox(undefined, { PATH }, [])).toHaveProperty("kind", "bubblewrap");
    expect(await openSandbox(undefined, { PATH: "" }, [])).toEqual({
      problem: expect.stringContaining("not installed"),
      fix: expect.stringContaining("sudo apt install bubblewrap"),
    });
  });

  test("gives the AppArmor rule when it may not make a user namespace", async () => {
    expect(await openWith("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")).toEqual({
      problem: expect.stringContaining("setting up uid map: Permission denied"),
      fix: expect.stringMatching(/profile bwrap .*\/bin\/bwrap.* \{\n {2}userns,\n\}.*apparmor_parser -r/s),
    });
  });

  test("does not promise to discard writes when the build has no overlays", async () => {
    const older = `case "$*" in *--tmp-overlay*) exit 1;; esac; exec ${findProgram("bwrap", { PATH })} "$@"`;
    expect(await openWith(older)).toMatchObject({ kind: "bubblewrap", discardsWrites: false });
  });

  test("runs the command as an ordinary user, in a session of its own, on a read-only root", async () => {
    const { stdout } = await new Site("bubblewrap").run(
      "id -un; id -u; cut -d' ' -f6 /proc/self/stat; mkdir /new || echo sealed",
    );
    expect(stdout).toBe("pawl\n1000\n1\nsealed\n");
  });

  test("shows the system's small files whole and read-only, every time, and leaves none of them open", async () => {
    const site = new Site("bubblewrap");
    const script = "cat /etc/os-release; (: >> /etc/os-release) 2>/dev/null || echo sealed";
    for (let time = 0; time < 2; time++)
      expect((await site.run(script)).stdout).toBe(`${readFileSync("/etc/os-release", "utf8")}sealed\n`);
    const open = readdirSync("/proc/self/fd").map((fd) => real(`/proc/self/fd/${fd}`));
    expect(open).not.toContain(real("/etc/os-release"));
  });

  test("gives each process an empty /tmp", async () => {
    const site = new Site("bubblewrap");
    expect((await site.run("touch /tmp/left")).code).toBe(0);
    expect((await site.run("test -e /tmp/left")).code).toBe(1);
  });

  test("refuses a variable that could smuggle in an option", async () => {
    const result = await new Site("bubblewrap").run("true", { env: { A: "b\0--share-net" } });
    expect(result.problem).toContain("NUL");
  });

  test("finds a GPU's device nodes and driver settings, and no other device", () => {
    const site = new Site("bubblewrap");
    const devices = ["dev/nvidia-uvm", "dev/nvidia0", "dev/nvidiactl", "dev/kfd"].map((path) => site.file(path, ""));
    const read = ["sys", "etc/OpenCL", "opt/rocm-6.0"].map((path) => site.folder(path));
    site.file("dev/sda", "");
    expect(gpuPaths(site.top)).toEqual({ devices, read });
  });

  test("shows /sys, which drivers read, only to a process that asks for a GPU", async () => {
    const site = new Site("bubblewrap");
    expect((await site.run("test -d /sys/class", { gpu: true })).code).toBe(0);
    expect((await site.run("test -d /sys/class")).code).toBe(1);
  });

  test.skipIf(!has("cargo") || !has("go") || !has("pytest"))(
    "runs this machine's own compilers and interpreters",
    async () => {
      const site = new Site("bubblewrap");
      const command = `cargo init -q --vcs none --name sample && cargo run -q --offline && go version && pytest --version`;
      expect(await site.run(command)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/^Hello, world!\ngo version/),
      });
    },
  );
});
