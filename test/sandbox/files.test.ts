import { existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ALL, CONFINING, Site } from "./site.ts";

const contentOf = (...path: string[]): string => readFileSync(join(...path), "utf8");

describe.each(ALL)("files in %s", (name) => {
  test("the tree, the home and the shares are where `inside` says, and nothing else is left in them", async () => {
    const site = new Site(name);
    const [notes, sandbox] = [site.folder("user/.pawl/notes"), await site.sandbox()];
    site.folder("user/.pawl/tree/sub dir");
    const result = await site.run(
      'pwd; echo a > made; echo b > "$HOME/kept"; echo c > "$NOTES/note"; mktemp >/dev/null',
      {
        cwd: "sub dir",
        shares: [{ name: "notes", path: notes, writable: true }],
        env: { NOTES: sandbox.inside("notes", notes) },
      },
    );
    expect(result).toEqual({ code: 0, stdout: `${sandbox.inside("tree", site.tree)}/sub dir\n`, stderr: "" });
    expect([site.tree, site.home, notes].map((folder) => readdirSync(folder, { recursive: true }).sort())).toEqual([
      ["sub dir", "sub dir/made"],
      ["kept"],
      ["note"],
    ]);
  });

  test("writes are discarded exactly when the sandbox says that it can", async () => {
    const site = new Site(name);
    site.file("user/.pawl/tree/old", "old\n");
    const { discardsWrites } = await site.sandbox();
    const result = await site.run('echo new > old; touch "$HOME/made"; cat old', { writes: "discarded" });
    expect(result.stdout).toBe("new\n");
    expect([contentOf(site.tree, "old"), readdirSync(site.home)]).toEqual(
      discardsWrites ? ["old\n", []] : ["new\n", ["made"]],
    );
    if (name !== "bubblewrap") expect(discardsWrites).toBe(false);
  });

  test.each(["kept", "discarded"] as const)(
    "inserts appear, and are gone afterwards, when writes are %s",
    async (writes) => {
      const site = new Site(name);
      site.file("user/checkout/data/rows", "rows\n");
      const cache = site.folder("user/.pawl/cache");
      const inserts = [
        { path: join(site.checkout, "data"), at: "big/data", writable: false },
        { path: cache, at: ".cache", writable: true },
        { path: site.file("user/.npmrc", "settings\n"), at: "~/.config/rc", writable: false },
      ];
      const result = await site.run('cat big/data/rows "$HOME/.config/rc"; echo hot > .cache/entry', {
        inserts,
        writes,
      });
      expect(result).toEqual({ code: 0, stdout: "rows\nsettings\n", stderr: "" });
      expect([readdirSync(site.tree), readdirSync(site.home), contentOf(cache, "entry")]).toEqual([[], [], "hot\n"]);
    },
  );

  test("an insert covers a file of the tree, which is there again afterwards", async () => {
    const site = new Site(name);
    site.file("user/.pawl/tree/AGENTS.md", "planted\n");
    const inserts = [{ path: site.file("user/.pawl/blank", "blank\n"), at: "AGENTS.md", writable: false }];
    const results = await Promise.all([
      site.run("cat AGENTS.md", { inserts }),
      site.run("sleep 0.3; cat AGENTS.md", { inserts }),
    ]);
    expect(results.map(({ stdout }) => stdout)).toEqual(["blank\n", "blank\n"]);
    expect(contentOf(site.tree, "AGENTS.md")).toBe("planted\n");
  });

  test("an insert follows no link that was planted on its way", async () => {
    const site = new Site(name);
    const victim = site.folder("victim");
    symlinkSync(victim, join(site.tree, "big"));
    symlinkSync(join(victim, "rc"), join(site.home, ".rc"));
    const path = site.file("user/given", "given\n");
    const inserts = ["big/file", "~/.rc"].map((at) => ({ path, at, writable: false }));
    const child = await site.start('cat big/file "$HOME/.rc"; read line', { inserts });
    expect(readdirSync(victim)).toEqual([]);
    child.stdin.end("\n");
    expect([await child.exit, `${child.stdout.read()}`]).toEqual([{ code: 0 }, "given\ngiven\n"]);
    expect([readdirSync(victim), readlinkSync(join(site.tree, "big"))]).toEqual([[], victim]);
  });

  test("tidying up follows no link that the process planted meanwhile", async () => {
    const site = new Site(name);
    const precious = site.file("victim/file", "precious\n");
    const inserts = [{ path: site.file("user/given", ""), at: "big/file", writable: false }];
    const result = await site.run('mv big moved && ln -s "$VICTIM" big', {
      inserts,
      env: { VICTIM: join(site.top, "victim") },
    });
    expect([result.code, contentOf(precious)]).toEqual([0, "precious\n"]);
  });

  test("an insert outside the tree is refused", async () => {
    const site = new Site(name);
    const inserts = [{ path: site.file("user/given", ""), at: "../escaped", writable: false }];
    expect((await site.run("true", { inserts })).problem).toContain('"../escaped" is not inside the tree');
  });
});

describe.each(CONFINING)("confinement in %s", (name) => {
  /** The contents of those files that a process can read. */
  const readable = async (site: Site, paths: string[], changes = {}): Promise<string> =>
    (await site.run(["sh", "-c", 'cat "$@" 2>/dev/null; echo end', "sh", ...paths], changes)).stdout;

  test("the user's home and checkout, pawl's state and the host's temporary files are invisible", async () => {
    const site = new Site(name);
    const paths = ["user/.ssh/key", "user/checkout/code", "user/.pawl/journal", "other"].map((path) =>
      site.file(path, `${path} `),
    );
    expect(await readable(site, paths)).toBe("end\n");
  });

  test("what is hidden stays so under a readable folder, unless a deeper path is readable", async () => {
    const site = new Site(name);
    const names = ["user/open", "user/checkout/code", "user/checkout/data/rows", "user/.pawl/journal"];
    const paths = names.map((path) => site.file(path, `${path} `));
    const read = [site.user, join(site.checkout, "data")];
    expect(await readable(site, paths, { read })).toBe("user/open user/checkout/data/rows end\n");
  });

  test("what is hidden stays so under a readable link to it", async () => {
    const site = new Site(name);
    site.file("user/open", "open ");
    site.file("user/checkout/code", "code ");
    const alias = join(site.top, "alias");
    symlinkSync(site.user, alias);
    const paths = [
      join(alias, "checkout/code"),
      join(site.checkout, "code"),
      join(name === "srt" ? site.user : alias, "open"),
    ];
    expect(await readable(site, paths, { read: [alias] })).toBe("open end\n");
  });

  // A container has only its image's programs.
  if (name !== "container")
    test("a readable folder may reach its programs through a link", async () => {
      const site = new Site(name);
      site.file("store/modules/.bin/tool", "#!/bin/sh\necho ran\n", 0o755);
      const library = site.folder("library");
      symlinkSync(join(site.top, "store/modules"), join(library, "node_modules"));
      site.env.PATH = `${join(library, "node_modules/.bin")}:${site.env.PATH}`;
      expect(await site.run("tool", { read: [library] })).toEqual({ code: 0, stdout: "ran\n", stderr: "" });
    });

  test("only what the policy makes writable can be changed", async () => {
    const site = new Site(name);
    const [shown, open, share, insert] = ["shown", "open", "share", "insert"].map((folder) => site.folder(folder)) as [
      string,
      string,
      string,
      string,
    ];
    const targets = [shown, open, (await site.sandbox()).inside("share", share), "insert", site.user, site.checkout];
    await site.run(["sh", "-c", 'for folder; do touch "$folder/made"; done', "sh", ...targets], {
      read: [shown],
      write: [open],
      shares: [{ name: "share", path: share, writable: false }],
      inserts: [{ path: insert, at: "insert", writable: false }],
    });
    const changed = [shown, open, share, insert, site.user, site.checkout].filter((folder) =>
      existsSync(join(folder, "made")),
    );
    expect(changed).toEqual([open]);
  });

  if (name !== "container")
    test("toolchains under the home run, and the credentials beside them are invisible", async () => {
      const site = new Site(name);
      const program = (path: string, body: string): string => site.file(`user/${path}`, `#!/bin/sh\n${body}\n`, 0o755);
      site.file("user/.pyenv/versions/3/name", "pyenv\n");
      site.file("user/.rustup/toolchains/name", "rustup\n");
      site.file("user/.nvm/v20/lib/node_modules/tool/name", "nvm\n");
      site.file("user/.local/share/uv/tools/lint/pyvenv.cfg", "uv\n");
      program(".pyenv/shims/snake", 'cat "$PYENV_ROOT/versions/3/name"');
      program(".cargo/bin/rustup", 'cat "$RUSTUP_HOME/toolchains/name"');
      program(".nvm/v20/bin/tool", 'cat "$(dirname "$0")/../lib/node_modules/tool/name"');
      const lint = program(".local/share/uv/tools/lint/bin/lint", 'cat "$(dirname "$(realpath "$0")")/../pyvenv.cfg"');
      symlinkSync(lint, join(site.folder("user/.local/bin"), "lint"));
      symlinkSync(program("downloads/single", "echo single"), join(site.user, ".local/bin/single"));
      program("bin/own", "echo own");
      const theirs = program("checkout/bin/theirs", "echo checkout");
      const secrets = [
        ".cargo/credentials.toml",
        ".nvm/v20/etc/npmrc",
        ".local/share/keyring",
        "downloads/tax",
        "diary",
      ];
      const paths = secrets.map((path) => site.file(`user/${path}`, `${path} `));
      const folders = [".pyenv/shims", ".cargo/bin", ".nvm/v20/bin", ".local/bin", "bin", "checkout/bin", "."];
      site.env.PATH = [...folders.map((folder) => join(site.user, folder)), site.env.PATH].join(":");

      const { stdout } = await site.run("snake; rustup; tool; lint; single; own; theirs");
      expect(stdout).toBe("pyenv\nrustup\nnvm\nuv\nsingle\nown\n");
      expect(await readable(site, [...paths, theirs])).toBe("end\n");
    });

  if (name !== "container")
    test.runIf(process.platform === "linux")(
      "the system shows a passwd entry and certificates, and no more of /etc",
      async () => {
        const probe =
          "whoami >/dev/null && ls /etc/ssl/certs >/dev/null && grep CapEff /proc/self/status && ls /etc /etc/ssl";
        const { code, stdout } = await new Site(name).run(probe);
        expect([code, stdout]).toEqual([0, expect.stringMatching(/^CapEff:\t0+\n/)]);
        expect(stdout).not.toMatch(/^(shadow|ssh|private|npmrc|pip\.conf)$/m);
      },
    );
});
