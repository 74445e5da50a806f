import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { sizeOf } from "../../src/runs/disk/sizes.ts";
import { appears, type Outcome, type Project, project } from "../support/project.ts";

const MEGABYTES = 6;
const SETUP = `echo run >> $SHARED/setups
for at in node_modules ~/modules; do mkdir -p $at/lib; head -c ${MEGABYTES}M /dev/zero > $at/lib/large; cp go.sum $at/lib/index; done
mkdir -p small; cp go.sum small/index`;
const FILES = "node_modules/lib/index ~/modules/lib/index small/index";
/** Passes only if each file is as `setup` left it for this lockfile. */
const INTACT = `(for file in ${FILES}; do cmp go.sum $file || exit 1; done; test -s node_modules/lib/large)`;
const BEND = "echo bent | tee node_modules/lib/index ~/modules/lib/index small/index; rm node_modules/lib/large";

function withUnits(command: string, more: object = {}): Project {
  const repo = project(null);
  repo.env.SHARED = repo.shared();
  const unit = (id: string) => [id, { goal: `Write ${id}.`, checks: { own: `test -e ${id}` }, scope: [id] }];
  const yaml = {
    setup: SETUP,
    agent: { command },
    checks: { whole: `${INTACT} && { ${BEND}; }` },
    parallel: 3,
    units: Object.fromEntries(["a", "b", "c"].map(unit)),
    sandbox: { write: [repo.shared()], env: ["SHARED"] },
    ...more,
  };
  repo.commit({ "pawl.yaml": yaml, "go.sum": "v1\n", ".gitignore": "small\n" });
  return repo;
}

const setups = (repo: Project) => readFileSync(join(repo.shared(), "setups"), "utf8").split("\n").length - 1;

/** Stops the run once its agent has made `$SHARED/at`, collects what may go, and resumes it. */
async function stopAndResume(repo: Project): Promise<Outcome> {
  const running = repo.spawn("run", "--json");
  await appears(join(repo.shared(), "at"));
  await repo.pawl("stop");
  await running.done;
  await repo.pawl("gc");
  return repo.pawl("resume", "--json");
}

test("parallel units share one set-up and its disk, and none sees what another, a build or a check wrote there", async () => {
  const together =
    "touch $SHARED/$PAWL_UNIT; until [ -e $SHARED/a -a -e $SHARED/b -a -e $SHARED/c ]; do sleep 0.05; done";
  const build = "test ! -e node_modules/lib/built && touch node_modules/lib/built";
  const repo = withUnits(`${INTACT} && touch $PAWL_UNIT; ${BEND}; ${together}`, { build });
  const { json, text } = await repo.run();
  expect([json?.stop, json?.spent.sessions, setups(repo)], text).toEqual(["satisfied", 3, 1]);
  expect(repo.git("diff", "--name-only", "main", json.branch)).toBe("a\nb\nc");
  expect(await sizeOf(join(repo.home, "runs", json.run, "trees"))).toBeLessThan(3 * MEGABYTES * 2 ** 20);
  expect((await repo.pawl("gc")).code).toBe(0);
  expect(readdirSync(join(repo.home, "runs", json.run, "trees"))).toEqual([]);
});

test("a new lockfile gets one more set-up, and an interrupted session keeps its packages through pawl gc", async () => {
  const waits = "[ -e $SHARED/at ] || { echo mine > node_modules/lib/added; touch $SHARED/at; sleep 60; }";
  const agent = `${waits}; test -e node_modules/lib/added && ${INTACT} && touch a && echo v2 > go.sum`;
  const units = { a: { goal: "Write a.", checks: { own: "test -e a" } } };
  const repo = withUnits(agent, { units, protect: ["!go.sum"] });
  const { json, text } = await stopAndResume(repo);
  expect([json?.stop, setups(repo)], text).toEqual(["satisfied", 2]);
});

test("a set-up that builds the sources serves no other sources, and a planted link gets no overlay", async () => {
  const setup = `mkdir -p app/node_modules/lib; head -c ${MEGABYTES}M /dev/zero > app/node_modules/lib/large; cat *.txt > built`;
  const plant = "mv app moved; ln -s $(cat $SHARED/target) app; touch $SHARED/at; sleep 60";
  const agent = `[ -e $SHARED/at ] || { ${plant}; }; touch app/node_modules/escaped; rm app; mv moved app; echo new > source.txt`;
  const units = { a: { goal: "Change it.", checks: { own: "grep -q new built" } } };
  const repo = withUnits(agent, { setup, units, checks: "true" });
  repo.commit({ "source.txt": "old\n", "app/file": "" });
  const target = repo.shared("private/node_modules");
  repo.write({ target: dirname(target) }, repo.shared());
  const { json, text } = await stopAndResume(repo);
  expect([json?.stop, readdirSync(target)], text).toEqual(["satisfied", []]);
});
