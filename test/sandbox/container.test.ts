import { expect, test } from "vitest";
import { runArguments } from "../../src/sandbox/container/command-line.ts";
import type { Engine } from "../../src/sandbox/container/engine.ts";
import { laps } from "../support/project.ts";
import { FIX_ALL, threeFiles } from "../support/three-files.ts";
import { CONTAINER, Site } from "./site.ts";

const DOCKER: Engine = { program: "docker", dialect: "docker", image: "node:22", uid: 1000, gid: 100 };
const values = (args: string[], flag: string) => args.filter((_, at) => args[at - 1] === flag);

test("a check's container has its tree and its home, no network, no capability and no variable", () => {
  const site = new Site("container");
  const policy = site.policy({ env: { KEY: "secret" }, ports: [5432] });
  expect(runArguments(DOCKER, "pawl-1", policy, [{ path: "/tmp/x", at: "/pawl/launch" }])).toEqual([
    ..."run --rm --interactive --name pawl-1 --pull never --log-driver none --no-healthcheck".split(" "),
    ..."--read-only --cap-drop ALL --security-opt no-new-privileges --security-opt label=disable".split(" "),
    ..."--tmpfs /tmp:exec,mode=1777 --tmpfs /var/tmp:exec,mode=1777 --tmpfs /run:exec,mode=1777".split(" "),
    ..."--user 1000:100 --network none".split(" "),
    ...["--mount", `type=bind,source=${site.tree},target=/workspace`],
    ...["--mount", `type=bind,source=${site.home},target=/pawl/home`],
    ...["--mount", "type=bind,source=/tmp/x,target=/pawl/launch,readonly"],
    ..."--entrypoint /bin/sh node:22 /pawl/launch/start".split(" "),
  ]);
});

test("only an open network is the host's, and each engine is asked for a user and a GPU in its own words", () => {
  const site = new Site("container");
  const hosts = site.policy({ network: { kind: "hosts", allow: ["example.test"], onRefused() {} }, gpu: true });
  const docker = runArguments(DOCKER, "n", hosts, []);
  const podman = runArguments({ ...DOCKER, dialect: "podman" }, "n", { ...hosts, network: { kind: "open" } }, []);
  const flags = ["--network", "--gpus", "--device", "--userns"];
  expect(flags.map((flag) => values(docker, flag))).toEqual([["none"], ["all"], [], []]);
  expect(flags.map((flag) => values(podman, flag))).toEqual([["host"], [], ["nvidia.com/gpu=all"], ["keep-id"]]);
});

test("a comma in a path starts no option, and what is hidden is covered under a readable folder", () => {
  const site = new Site("container");
  const odd = site.folder('a,source=b"');
  const mounts = values(runArguments(DOCKER, "n", site.policy({ read: [odd, site.user] }), []), "--mount");
  expect(mounts.slice(0, 4)).toEqual([
    `type=bind,"source=${odd}"","target=${odd}"",readonly`,
    `type=bind,source=${site.user},target=${site.user},readonly`,
    `type=tmpfs,target=${site.checkout},tmpfs-mode=0555`,
    `type=tmpfs,target=${site.state},tmpfs-mode=0555`,
  ]);
  const podman = runArguments({ ...DOCKER, dialect: "podman" }, "n", site.policy({ read: [site.user] }), []);
  expect(values(podman, "--mount")).toContain(`type=tmpfs,target=${site.state},tmpfs-mode=0555,notmpcopyup`);
});

test("an image makes a run use containers, and one that is missing is refused with the command to type", async () => {
  const repo = threeFiles({ agent: laps(FIX_ALL), sandbox: CONTAINER });
  expect((await repo.run()).json).toMatchObject({ stop: "satisfied", sandbox: "container" });
  const absent = await threeFiles({ sandbox: { ...CONTAINER, image: "absent" } }).run();
  expect([absent.code, absent.stderr]).toEqual([2, expect.stringContaining(" pull absent")]);
  const none = await threeFiles().run("--sandbox", "container");
  expect([none.code, none.stderr]).toEqual([2, expect.stringContaining("sandbox: { image: node:22 }")]);
});
