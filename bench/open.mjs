import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { launchChromium, startDashboard } from "../scripts/browser.mjs";
import { DIST, median, stage } from "./stage.mjs";

const [UNITS, ROUNDS] = [1000, 5];
const SPEND = `echo '{"type":"tool","name":"edit","input":"n"}'; echo '{"type":"usage","tokens":900,"dollars":0.01}'`;

/** A real run of one lap or one unit, whose journal is then lengthened by `more`, from the events that it recorded. */
async function lengthened(configuration, more) {
  const { Journal } = await import(new URL("journal/journal.js", DIST));
  const project = stage([
    ["n", "0\n"],
    ["pawl.yaml", JSON.stringify(configuration)],
  ]);
  const events = project.pawl("run").events.map(({ seq: _, time: __, ...event }) => event);
  const folder = join(project.root, ".pawl/runs", events[0].run);
  const journal = Journal.open(folder);
  journal.catchUp();
  journal.append([...more(events), events.at(-1)].flat());
  const { length } = journal;
  journal.close();
  return { ...project, run: events[0].run, length };
}

const rewritten = (events, change) => JSON.parse(change(JSON.stringify(events)));

function loopOf(laps) {
  const checks = { speed: { run: "cat n", score: "higher", target: 1e6 } };
  const agent = { command: `${SPEND}; echo 1 > n` };
  return lengthened({ goal: "Count up.", agent, checks, scope: ["n"], limits: { laps: 1 } }, function* (events) {
    const first = events.findIndex(({ type }) => type === "session");
    const template = events.slice(first, events.findIndex(({ type }) => type === "lap") + 2);
    for (let lap = 2; lap <= laps; lap++) {
      const lost = lap % 3 === 0;
      const score = Math.round(100 * Math.sqrt(lap) * (lost ? 0.6 + (lap % 37) / 100 : 1));
      yield rewritten(template, (text) =>
        text
          .replace(/#(\d+)"/g, (_, n) => `#${Number(n) + lap * 2}"`)
          .replaceAll('"lap":1,', `"lap":${lap},`)
          .replaceAll('"score":1', `"score":${score}`)
          .replaceAll('"outcome":"kept"', `"outcome":"${lost ? "rolled_back" : "kept"}"`),
      );
    }
  });
}

function largePlan() {
  const units = { u0: { goal: "Write a file.", checks: { own: "test -e made" } } };
  return lengthened({ agent: { command: `${SPEND}; touch made` }, units }, function* (events) {
    const plan = events.find(({ type }) => type === "plan");
    const outline = (n) => ({ ...plan.units[0], id: `u${n}`, needs: n < 8 ? [] : [`u${n - 8}`, `u${n - 3}`] });
    yield [{ ...plan, units: Array.from({ length: UNITS - 1 }, (_, n) => outline(n + 1)) }];
    const template = events.slice(
      events.findIndex(({ type }) => type === "unit"),
      events.findLastIndex(({ type }) => type === "unit") + 2,
    );
    for (let n = 1; n < UNITS; n++)
      yield rewritten(template, (text) => text.replace(/"u0\b/g, `"u${n}`).replaceAll('"lap":1', `"lap":${n + 1}`));
  });
}

/** From asking for the page until it has drawn `what`, on a server that has not yet read the run. */
async function timeToOpen(browser, { root, run }, tab, what) {
  const cli = fileURLToPath(new URL("cli.js", DIST));
  const dashboard = await startDashboard(cli, { PATH: process.env.PATH, HOME: root });
  const page = await browser.newPage();
  try {
    await page.goto(`${dashboard.url}#/runs/${run}/${tab}`, { waitUntil: "commit" });
    const drawn = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), what);
    return await drawn.jsonValue();
  } finally {
    await page.close();
    await dashboard.close();
  }
}

/** A run's driver saves its state as it goes. These journals had no driver, so the first reader does that. */
export default async function* opening() {
  const [short, long, wide] = [await loopOf(1), await loopOf(10_000), await largePlan()];
  const browser = await launchChromium();
  const chart = ["overview", ".plot circle"];
  try {
    for (const [name, project, page] of [
      ["10,000 laps", long, chart],
      ["1,000 units", wide, ["units", ".row.unit"]],
    ]) {
      const unsaved = await timeToOpen(browser, project, ...page);
      const [times, baseline] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        times.push(await timeToOpen(browser, project, ...page));
        baseline.push(await timeToOpen(browser, short, ...chart));
      }
      const [time, beside, first] = [median(times), median(baseline), unsaved].map((ms) => `${ms.toFixed(0)} ms`);
      const figure = `${time} beside ${beside} for one lap; ${first} with no saved state of its ${project.length} events`;
      yield { what: `${name} open in Chromium`, figure, target: "1 s", met: median(times) < 1000 };
    }
  } finally {
    await browser.close();
    for (const project of [short, long, wide]) project.remove();
  }
}
