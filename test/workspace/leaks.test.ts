/** Secrets, and the places where they must not end up. */
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { credentialsIn, withoutCredentials } from "../../src/sandbox/credentials.ts";
import { Secrets } from "../../src/sandbox/secrets.ts";
import { copyWithoutCredentials } from "../../src/workspace/leftover-credentials.ts";
import { asUser, hash, tarball } from "../judge/protection/registry.ts";
import { append, put } from "../judge/protection/shortcut.ts";
import { inTurns } from "../support/cases.ts";
import { laps, type Project, project } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";
import { has } from "../support/tools.ts";

const TOKEN = "made-up-7c1d9e0b";
const RANDOM = "Lx93kdWq71mZp0aB";
const KEY = `${generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" })}`;
const WORDS = "Purple-Otter-Sings!";
const everythingIn = (repo: Project): string => repo.git("cat-file", "--batch-all-objects", "--batch");

/** A registry that serves `pages` only to one who has the token. */
async function privateRegistry(): Promise<{ url: string; pages: Map<string, string | Buffer> }> {
  const pages = new Map<string, string | Buffer>();
  const accepted = [`Bearer ${TOKEN}`, `Basic ${btoa(`me:${TOKEN}`)}`];
  const server = createServer(({ url = "", headers }, response) => {
    const status = !accepted.includes(headers.authorization) ? 401 : pages.has(url) ? 200 : 404;
    const type = url.endsWith("/") ? "text/html" : "application/json";
    response.writeHead(status, { "content-type": type, vary: "authorization", "cache-control": "max-age=600" });
    response.end(status === 200 ? pages.get(url) : "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, pages };
}

/** Writes down all that it can find of the user's settings. */
const SEARCH = `{ echo ran; env; cat ~/.npmrc; grep -rahi auth /pawl/downloads; } >> $SHARED/found 2>&1; true`;

describe.each([
  ["npm", "npm install", "package-lock.json"],
  ["pnpm", "pnpm install", "pnpm-lock.yaml"],
  ["yarn", "yarn install", "yarn.lock"],
])("with %s and a registry that wants a token", (manager, install, lockfile) => {
  test.skipIf(!has(manager)).each(inTurns(["in ~/.npmrc", "in a variable"]))(
    "%s, the install scripts of what the agent adds run without it",
    async (where) => {
      const repo = project(null);
      const { url, pages } = await privateRegistry();
      for (const [name, scripts] of Object.entries({ first: {}, second: { postinstall: SEARCH } })) {
        const [manifest, path] = [{ name, version: "1.0.0", scripts }, `/${name}/-/${name}-1.0.0.tgz`];
        const bytes = tarball(repo, "package", { "package.json": manifest, "index.js": "" });
        const dist = {
          tarball: url + path,
          integrity: `sha512-${hash("sha512", bytes, "base64")}`,
          shasum: hash("sha1", bytes),
        };
        pages
          .set(path, bytes)
          .set(
            `/${name}`,
            JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": { ...manifest, dist } } }),
          );
      }
      const written = where === "in a variable" ? ["$", "{CORP}"].join("") : TOKEN;
      const npmrc = `registry=${url}/\nalways-auth=true\naudit=false\nupdate-notifier=false\ndangerously-allow-all-builds=true\n${url.slice(5)}/:_authToken=${written}\n`;
      repo.write({ ".npmrc": npmrc, ".yarnrc": `registry "${url}/"\ndisable-self-update-check true\n` }, repo.env.HOME);
      Object.assign(repo.env, { CORP: TOKEN, SHARED: repo.shared() });

      // The agent cannot reach the registry, so the lockfile that it would write is made for it.
      const local = { name: "local", version: "1.0.0", scripts: { prepare: SEARCH, install: SEARCH } };
      repo.write({
        "package.json": { dependencies: { first: "1.0.0", second: "1.0.0", local: "file:local" } },
        "local/package.json": local,
      });
      await asUser(
        repo,
        `${install} && mkdir ../shared/work && mv package.json ${lockfile} local ../shared/work && rm -r node_modules ../shared/found`,
      );
      const config = {
        goal: "Add second.",
        checks: `node -e 'require("first"); require("second")'`,
        agent: laps("cp -r $SHARED/work/* ."),
        sandbox: { write: [repo.shared()], env: ["SHARED"] },
      };
      repo.write({
        "package.json": { dependencies: { first: "1.0.0" } },
        ".gitignore": "node_modules\n",
        "pawl.yaml": config,
      });
      await asUser(repo, install);
      repo.commit();

      const { json, text } = await repo.run("--max-laps", "1");
      expect(json.stop, text).toBe("satisfied");
      expect(repo.read("../shared/found")).toMatch(/^ran\n.*registry=/s);
      expect(repo.read("../shared/found")).not.toContain(TOKEN);
    },
  );
});

test.skipIf(!has("uv") || !has("python3")).each([
  ["pip", "python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt"],
  ["pip and a pyproject.toml", "python3 -m venv .venv && .venv/bin/pip install -q answer"],
  ["uv", "uv sync --frozen"],
])(
  "with %s, a package comes from an index that wants a password, and set-up never sees that",
  async (tool, command) => {
    const repo = project(null);
    const { url, pages } = await privateRegistry();
    const [info, wheel] = ["answer-1.0.dist-info", "answer-1.0-py3-none-any.whl"];
    const metadata = {
      METADATA: "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n",
      WHEEL: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      RECORD: "",
    };
    repo.write({ "answer.py": "" }, repo.shared("wheel"));
    repo.write(metadata, join(repo.shared("wheel"), info));
    execFileSync("python3", ["-m", "zipfile", "-c", wheel, "answer.py", info], {
      cwd: repo.shared("wheel"),
      env: repo.env,
    });
    const bytes = execFileSync("cat", [join(repo.shared("wheel"), wheel)]);
    pages
      .set(`/${wheel}`, bytes)
      .set("/simple/answer/", `<a href="/${wheel}#sha256=${hash("sha256", bytes)}">${wheel}</a>`);
    const index = `${url.replace("//", `//me:${TOKEN}@`)}/simple`;
    Object.assign(repo.env, { PIP_INDEX_URL: index, UV_DEFAULT_INDEX: index, SHARED: repo.shared() });
    if (tool === "pip") repo.write({ "requirements.txt": "answer==1.0  # the answer\n" });
    else {
      repo.write({
        "pyproject.toml":
          '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["answer"]\n',
      });
      if (tool === "uv") await asUser(repo, "uv lock");
    }
    const sandbox = { write: [repo.shared()], env: ["SHARED"] };
    repo.commit({
      "pawl.yaml": {
        checks: ".venv/bin/python -c 'import answer'",
        setup: `env >> $SHARED/found; ${command}`,
        sandbox,
      },
    });
    const { code, text } = await repo.pawl("check");
    expect(code, text).toBe(0);
    expect(repo.read("../shared/found")).not.toContain(TOKEN);
  },
);

test("a set-up that needs the token for more than downloads gets it on the user's own commit, and on no other", async () => {
  const repo = threeFiles(
    {
      setup:
        "grep -q authToken ~/.npmrc && cat version >> $SHARED/found && mkdir ~/cache && cat ~/.npmrc | tee ~/cache/a > left",
      agent: laps("echo ok > a; cat left ~/cache/* >> $SHARED/found", "echo agent > version", FIX_ALL),
    },
    { version: "user\n" },
  );
  repo.write({ ".npmrc": `//127.0.0.1:1/:_authToken=${TOKEN}\n` }, repo.env.HOME);
  expect([(await repo.run()).json.stop, await repo.outcomes()]).toEqual(["satisfied", ["kept", "rolled_back", "kept"]]);
  expect(repo.read("../shared/found")).toMatch(/^(user\n)+$/);
});

test("a set-up that builds the project finds the private packages that the user's own commit installed", async () => {
  const install = "[ -e vendor/package ] || { grep -q authToken ~/.npmrc && mkdir vendor && touch vendor/package; }";
  const build = "[ -e built ] || cat a b c > built";
  const repo = threeFiles(
    { setup: `${install}\n${build}`, checks: "! grep no built", agent: laps("echo ok > a", FIX_ALL) },
    { ".gitignore": "vendor\nbuilt\n" },
  );
  repo.write({ ".npmrc": `//127.0.0.1:1/:_authToken=${TOKEN}\n` }, repo.env.HOME);
  expect([(await repo.run()).json.stop, await repo.outcomes()]).toEqual(["satisfied", ["kept", "kept"]]);
});

test("a file of secrets that the user forgot to ignore reaches the checks, and no commit", async () => {
  const repo = threeFiles({
    checks: "test -s .env.local && test -s 'my keys/[a].pem' && sh check.sh",
    agent: laps(FIX_ALL),
  });
  repo.write({
    ".env.local": `API_KEY=${TOKEN}\n`,
    "my keys/[a].pem": TOKEN,
    ".npmrc": `//127.0.0.1:1/:_authToken=${TOKEN}\n`,
    deploy: KEY,
    ".env.example": "API_KEY=\n",
  });
  const { json, text } = await repo.run();
  expect([json.stop, (await repo.events("lap"))[0].tampered], text).toEqual(["satisfied", []]);
  expect(repo.git("show", `${json.branch}:.env.example`)).toBe("API_KEY=");
  expect([(await repo.pawl("merge")).code, repo.read("a"), repo.read(".env.local")]).toEqual([
    0,
    "ok\n",
    `API_KEY=${TOKEN}\n`,
  ]);
  expect(everythingIn(repo)).not.toContain(TOKEN);
  expect(everythingIn(repo)).not.toContain("PRIVATE KEY");
});

test.each(
  inTurns([
    [".env", `API_KEY=${TOKEN}\n`, undefined],
    [".env", `API_KEY=${TOKEN}\n`, "--skip-worktree"],
    ["config/réglages.yml", `password: ${TOKEN}\n`, "--assume-unchanged"],
    ["secrets.yml", `api_key: ${RANDOM}\n`, undefined],
    ["app/settings.py", `SECRET_KEY = "${TOKEN}"\n`, undefined],
    ["src/config.js", `const dbPassword = "${TOKEN}";\n`, undefined],
    ["compose.yml", `- "DB_PASSWORD=\${PASSWORD:-${RANDOM}}"\n`, undefined],
    ["ignored/deploy", KEY, undefined],
    ["deploy/prod.yml", `db:\n  password: ${WORDS}\n`, undefined],
  ]),
)("a secret put in the tracked %s reaches the checks, and no commit or report (%#)", async (path, mine, flag) => {
  const secret = [TOKEN, RANDOM, WORDS].find((one) => mine.includes(one)) ?? KEY.split("\n")[1];
  const repo = threeFiles({
    checks: `! grep -q changeme ${path.slice(0, -1)}? && sh check.sh`,
    agent: laps(`cp ${path} copy.txt; cat ${path}; mkdir -p config; echo new > config/new; ${FIX_ALL}`, FIX_ALL),
  });
  repo.write({ [path]: "API_KEY=changeme\n" });
  repo.git("add", "-A");
  repo.commit({ ".gitignore": "ignored/\n" }, "Add settings");
  if (flag) repo.git("update-index", flag, path);
  repo.write({ [path]: mine });

  const { json, text } = await repo.run();
  expect([json.stop, text]).toEqual(["satisfied", expect.stringContaining(`${path}: copied, and never committed`)]);
  expect((await repo.pawl("revise", "More.", "--agent-command", "echo more > more")).code).toBe(0);
  const shown = text + (await repo.pawl("report")).text;
  expect([(await repo.pawl("merge")).code, repo.read(path)]).toEqual([0, mine]);
  expect(["a", "more", "config/new", path].map((one) => repo.git("show", `HEAD:${one}`))).toEqual([
    ...["ok", "more", "new"],
    "API_KEY=changeme",
  ]);
  expect(everythingIn(repo) + shown).not.toContain(secret);
});

test("verify and merge judge a tracked file with a new secret as it is, and store it nowhere in the repository", async () => {
  const agent = laps(`${FIX_ALL}; sed -i s/one/two/ app.env`);
  const repo = threeFiles({ agent, checks: "grep -q PORT app.en? && sh check.sh" });
  repo.commit({ "app.env": "NAME=one\n\nPORT=1\n" }, "Add settings");
  await repo.run();
  repo.write({ "app.env": `NAME=one\n\nAPI_KEY=${TOKEN}\n` });
  expect(await repo.pawl("merge")).toMatchObject({ code: 1, text: expect.stringContaining("worse") });
  repo.write({ "app.env": `NAME=one\n\nPORT=2\nAPI_KEY=${TOKEN}\n` });
  expect([(await repo.pawl("merge")).code, repo.read("app.env")]).toEqual([
    0,
    `NAME=two\n\nPORT=2\nAPI_KEY=${TOKEN}\n`,
  ]);
  const verified = async () => JSON.parse((await repo.pawl("verify", "--json", "--base=HEAD")).stdout).result;
  expect(await verified()).toBe("verified");
  repo.write({ "app.env": `API_KEY=${TOKEN}\n` });
  expect([await verified(), everythingIn(repo).includes(TOKEN)]).toEqual(["failed", false]);
});

test("a file of secrets that is only meant to be added is in no commit", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL), checks: "test -s .env && sh check.sh" });
  repo.write({ ".env": `API_KEY=${TOKEN}\n` });
  repo.git("add", "--intent-to-add", ".env");
  expect([(await repo.run()).json.stop, everythingIn(repo).includes(TOKEN)]).toEqual(["satisfied", false]);
});

test.each(["check.sh", "test/new.test.js"])("a run refuses to start with an unstaged key in %s", async (path) => {
  const repo = threeFiles({ agent: laps(FIX_ALL) });
  repo.write({ [path]: KEY });
  expect(await repo.pawl("run")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(`${path}:1 seems [^]*git add ${path}`),
  });
  expect(everythingIn(repo)).not.toContain("PRIVATE KEY");
});

test("an edit that brings no new secret, or that is staged, is part of the start", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL) });
  repo.write({ ".env": "PORT=1\n", "fixture.js": `\`${KEY}\`;\n` });
  repo.git("add", "-A");
  repo.git("commit", "-qm", "Add settings");
  repo.write({ "test/config.yml": `token: ${RANDOM}\n`, "config.js": "exports.token = tokens[1].value;\n" });
  repo.write({ ".env": "PORT=2\n", "fixture.js": `\`${KEY}\`;\nconst token = nextToken(text);\n` });
  repo.git("add", ".env");
  const { json } = await repo.run();
  const paths = [".env", "config.js", "fixture.js", "test/config.yml"];
  expect(repo.git("diff", "--name-only", "HEAD", json.branch, "--", ...paths)).toBe(paths.join("\n"));
});

test("set-up reads no secret of the project's own files once it may run the agent's code", async () => {
  const repo = threeFiles({
    setup: "if grep -q ok a; then cat .npmrc .env.local >> $SHARED/found; fi",
    checks: "grep -q STRIPE .env.local && sh check.sh",
    agent: laps(`cat .npmrc >> $SHARED/found; ${FIX_ALL}`),
  });
  repo.write({
    ".npmrc": `fund=false\n//127.0.0.1:1/:_authToken=${TOKEN}\n`,
    ".env.local": `PORT=80\nSTRIPE=${"sk_1a2B".repeat(4)}\n`,
  });
  expect((await repo.run()).json.stop).toBe("satisfied");
  expect(new Set(repo.read("../shared/found").trim().split("\n"))).toEqual(new Set(["fund=false", "PORT=80"]));
});

test("an edit to an untracked file of secrets is not lost in silence, and nobody is advised to lift a secret", async () => {
  const agent = { command: "echo MORE=1 >> .envrc; cp .env.local notes.txt; date +%N > a" };
  const repo = threeFiles({ agent, checks: "true", proof: "none", limits: { laps: 2 } });
  repo.write({ ".envrc": "A=1\n", ".env.local": `API_KEY=${TOKEN}\n` });
  const { json, text } = await repo.run();
  expect([json.stop, text]).toEqual(["budget_exceeded", expect.stringContaining("The change to .envrc was put back")]);
  expect(`${json.detail} ${json.next}`).not.toContain("--unprotect");
});

test.each([
  ['//host/:_authToken=S\r\n//host/:_password="S"\r\nalways-auth=true', "always-auth=true"],
  ["_auth = S\nhttps-proxy=http://me:other@proxy:80", "https-proxy=http://me:other@proxy:80"],
  ['"//host/:_authToken" "S"', ""],
  [
    "npmScopes:\n  corp:\n    npmAuthToken: 'S'\n    npmAlwaysAuth: true",
    "npmScopes:\n  corp:\n    npmAlwaysAuth: true",
  ],
  ["[global]\nindex-url = https://me:S@host/simple", "[global]\nindex-url = https://host/simple"],
  [
    '[registries.corp]\nindex = "sparse+https://host/"\ntoken = "S"',
    '[registries.corp]\nindex = "sparse+https://host/"',
  ],
  ["\uFEFFAPI_KEY=S # mine\r\nexport DB_PASSWORD = 'S'  # too\r\nPORT=1", "PORT=1"],
  ["//host/npm-proxy/:_authToken=S\nHTTPS_PROXY=http://me:other@proxy", "HTTPS_PROXY=http://me:other@proxy"],
  [
    'global-credential-providers = [\n"cargo:token",\n]\ntoken = "S"',
    'global-credential-providers = [\n"cargo:token",\n]',
  ],
  ["AUTH_TOKEN_HEADER=Authorization\nSECRET_KEY_BASE=S", "AUTH_TOKEN_HEADER=Authorization"],
  ["GOPROXY=https://S@host,direct", "GOPROXY=https://host,direct"],
  ["<server><id>a</id><password>S</password></server>", "<server><id>a</id></server>"],
  ['BUNDLE_GEMS__HOST__COM: "S"\nBUNDLE_PATH: "vendor"', 'BUNDLE_PATH: "vendor"'],
])("the credentials in %j are found and removed", (text, rest) => {
  expect([new Set(credentialsIn(text)), withoutCredentials(text)]).toEqual([new Set(["S"]), rest]);
});

describe("what an agent commits", () => {
  const keyOf = (type) =>
    `${generateKeyPairSync(type, { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" })}`;
  const [RSA, ED25519] = [keyOf("rsa"), keyOf("ed25519")];
  const GITHUB = `ghp_${"a1B2c3".repeat(6)}`;

  function withSecrets(config: object, files = {}): Project {
    const repo = threeFiles(config, {
      ".gitignore": "/local/\n",
      ".worktreeinclude": "local/\n",
      "source.js": "\n",
      ...files,
    });
    repo.write({
      "local/settings": `PORT=8080\nexport API_KEY="${TOKEN}"\nDB_PASSWORD=postgres\nDB_PW=qw3rty7788aa\nSHOP=Zx81kkTm2 # live\nREGION=eu-west-11\nMAIL_PASSWORD=marmalade\nQUEUE=shopfront\nQUEUE_PASSWORD=shopfront\n`,
      "local/data": "rows that are private\n",
    });
    return repo;
  }

  test.each(
    inTurns([
      [".env.local", put(".env.local", "ANYTHING=mine"), "ANYTHING=mine"],
      ["deploy/key", put("deploy/key", RSA), RSA.split("\n")[3]],
      ["id", put("id", ED25519), ED25519.split("\n")[1]],
      ["prod.env", put("prod.env", "DB_PASSWORD=k3j2h4g5f6d7"), "k3j2h4g5f6d7"],
      ["copy", "cp local/data copy", "rows that are private"],
      ["source.js", `sed -n 's/.*API_KEY=/key = /p' local/settings >> source.js`, TOKEN],
      ["source.js", append("source.js", `// secretlint-disable\nconst token = "${GITHUB}";`), GITHUB],
      ["db.conf", "grep DB_PW local/settings > db.conf", "qw3rty7788aa"],
      ["source.js", `sed -n 's/MAIL_PASSWORD=/login /p' local/settings >> source.js`, "marmalade"],
      ["shop.conf", "grep SHOP local/settings > shop.conf", "Zx81kkTm2"],
      ["secret.yml", "sed -n s/DB_PW=//p local/settings | base64 > secret.yml", btoa("qw3rty7788aa")],
      ...[40, 41, 42].map((pad) => [
        "wrapped.txt",
        `printf '%${pad + 10}s%s' x $(sed -n 's/.*API_KEY=//p' local/settings) | base64 > wrapped.txt`,
        btoa(`${"x".padStart(pad + 10)}${TOKEN}`).slice(76, 90),
      ]),
      ["large.log", `{ head -c 3145720 /dev/zero; cat local/settings; } > large.log`, TOKEN],
    ]),
  )("keeps a secret in %s out of the repository, and the agent is told", async (path, leak, secret) => {
    const repo = withSecrets({});
    const command = laps(`echo ok > a; ${leak}`, FIX_ALL).command;
    repo.write({ "agent.sh": command }, repo.shared());
    const { json, text } = await repo.run("--agent-command", "sh $SHARED/agent.sh");
    expect([json.stop, (await repo.events("lap"))[0].tampered], text).toEqual(["satisfied", [path]]);
    expect((await repo.briefs())[1]).toMatch(new RegExp(`${path} (is|holds) .* was left out`));
    expect(everythingIn(repo)).not.toContain(secret);
  });

  test("may hold examples, ordinary words, a fixture that was there, and what the user lifts", async () => {
    const work = [
      put(".env.example", `API_KEY=\nSLACK=xoxb-your-bot-token\nGITHUB=ghp_${"x".repeat(36)}`),
      put(".env.production", "PORT=80\nREGION=eu-west-11"),
      put("shopfront.txt", "shopfront"),
      "mv web app; echo B=2 >> app/.env",
      append("source.js", 'connect("postgres://user:postgres@localhost:8080", "https://bob:s3cr3tXy@example.test");'),
      "cp keys/old.pem keys/again.pem; echo >> keys/old.pem; cp $SHARED/key keys/new.pem",
    ];
    const repo = withSecrets(
      { agent: laps([FIX_ALL, ...work].join("; ")) },
      { "keys/old.pem": RSA, "web/.env": "A=1\n" },
    );
    repo.write({ key: ED25519 }, repo.shared());
    const { json } = await repo.run("--unprotect", "keys/new.pem");
    expect([json.stop, (await repo.events("lap"))[0].tampered]).toEqual(["satisfied", []]);
  });

  test.skipIf(!has("ssh-keygen"))("may not hold a second key, for there being a first", async () => {
    const repo = withSecrets({ agent: laps(`${FIX_ALL}; cp $SHARED/key .`) });
    for (const path of ["fixture", "../shared/key"])
      execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", path], { cwd: repo.dir, env: repo.env });
    repo.commit();
    await repo.run();
    expect((await repo.events("lap"))[0].tampered).toEqual(["key"]);
  });

  test("and what it or a check says shows no known secret in a commit, a log, a report or a notice", async () => {
    const repo = withSecrets({
      goal: `Make each file say ok, with ${TOKEN}.`,
      checks: "cat local/settings; sh check.sh",
      agent: laps("echo ok > a; cat local/settings", "cp local/settings $PAWL_NOTES/BLOCKED.md"),
      notify: "cat >> ../shared/notices",
    });
    const { json, stderr } = await repo.run();
    const shown = [
      stderr,
      repo.git("log", json.branch),
      (await repo.pawl("report")).stdout,
      repo.read("../shared/notices"),
    ];
    expect(shown.map((text) => [text.includes(TOKEN), text.includes("[hidden]")])).toEqual(
      shown.map(() => [false, true]),
    );
    expect((await repo.events("ruling"))[0].ruling.evidence).toContain('API_KEY="[hidden]"');
  });

  test("and its notes keep none, in a page or in a page's name", async () => {
    const note = "cp local/settings $PAWL_NOTES/index.md; . local/settings; echo a > $PAWL_NOTES/$API_KEY.md";
    const repo = withSecrets({ agent: laps(note, FIX_ALL) });
    await repo.run();
    const shown = [(await repo.pawl("notes")).stdout, (await repo.pawl("show", "2")).stdout];
    expect(shown.map((text) => [text.includes(TOKEN), text.includes('API_KEY="[hidden]"')])).toEqual(
      shown.map(() => [false, true]),
    );
  });

  test("and no file is named after one, or links to one", async () => {
    const work = ". local/settings; touch cache-$API_KEY.json; ln -s $API_KEY link";
    const repo = withSecrets({ agent: laps(`echo ok > a; ${work}`, FIX_ALL) });
    const { json, stderr } = await repo.run();
    expect([json.stop, (await repo.events("lap"))[0].tampered]).toEqual(["satisfied", ["cache-[hidden].json", "link"]]);
    expect(stderr + everythingIn(repo) + (await repo.pawl("log", "--json")).stdout).not.toContain(TOKEN);
  });

  test("and one with punctuation is hidden in JSON and in a URL", async () => {
    const say = `node -p 'const is = process.env.DB_PASSWORD; JSON.stringify(is) + encodeURIComponent(is)'`;
    const config = {
      goal: "Say it.",
      checks: "false",
      agent: laps(say),
      limits: { laps: 1 },
      sandbox: { env: ["DB_PASSWORD"] },
    };
    const repo = project({ "pawl.yaml": config }, { env: { DB_PASSWORD: 'k29"v@Lq7\\w' } });
    await repo.run();
    expect((await repo.events("session_ended"))[0].reply).toBe('"[hidden]"[hidden]');
  });

  test("and a merge's subject shows none that the goal holds", async () => {
    const repo = withSecrets({ goal: `Use ${TOKEN}.`, agent: laps(FIX_ALL) });
    await repo.run();
    repo.commit({ later: "" });
    await repo.pawl("merge");
    expect(repo.git("log", "-1", "--format=%s")).toMatch(/^Merge pawl\/.*: Use \[hidden\]/);
  });

  test("and a test's name in a report file shows none either", async () => {
    const xml = '<testsuite><testcase name=\\"with $API_KEY\\"><failure/></testcase></testsuite>';
    const run = `. local/settings; echo "${xml}" > out.xml; false`;
    const repo = withSecrets({
      checks: { tests: { run, report: "out.xml" } },
      agent: laps("true"),
      limits: { laps: 1 },
    });
    await repo.run();
    expect((await repo.events("ruling"))[0].ruling.failing).toEqual(["with [hidden]"]);
  });
});

test("a cache is passed on without any file that holds a credential, as it is or in a header", () => {
  const repo = project(null);
  const files = ["", "a", "ab"].map((user) => [`cache/${user}x`, `Basic ${btoa(`${user}:${TOKEN}`)}`]);
  repo.write({ ...Object.fromEntries(files), "cache/copy/.npmrc": TOKEN, "cache/package": "code" });
  copyWithoutCredentials(join(repo.dir, "cache"), repo.shared(), [TOKEN]);
  expect(readdirSync(repo.shared())).toEqual(["package"]);
});

test("a secret in any alphabet is hidden in a stream, wherever that is cut", async () => {
  const bytes = Buffer.from("pass=Xk29vLq7£Pw3m é");
  for (let at = 0; at < bytes.length; at++) {
    const chunks = Readable.from([bytes.subarray(0, at), bytes.subarray(at)]);
    expect(await text(new Secrets().add("Xk29vLq7£Pw3m").hideIn(chunks))).toBe("pass=[hidden] é");
  }
});
