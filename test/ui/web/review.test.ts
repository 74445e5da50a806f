/** Reviewing a change in the browser, and what the other pages may not get wrong. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { scene } from "../../../scripts/scenes.mjs";
import { explain, FIX, inLaps, RED, TESTS } from "../../judge/text-project.ts";
import { agentEnv, hasAgent } from "../../support/agents.ts";
import { takingTurns } from "../../support/cases.ts";
import { startModel } from "../../support/model-mock.ts";
import { appears, laps } from "../../support/project.ts";
import { has } from "../../support/tools.ts";
import { barriersOn, browse, DESKTOP, PHONE, press, sees } from "./browse.ts";
import { gated, stage } from "./stage.ts";

const inTurn = takingTurns(test);

describe.skipIf(!has("chromium"))("in Chromium", () => {
  const site = stage();
  const { open } = browse(site);

  /** Opens each page at both sizes, and gives what stands in a reader's way, with any internal id that it shows. */
  async function tour(hashes: string[]): Promise<string[]> {
    const found: string[] = [];
    for (const screen of [DESKTOP, PHONE]) {
      const { page, faults } = await open("", screen);
      for (const hash of hashes) {
        await page.goto(`${site.dashboard.url}${hash}`);
        await page.reload();
        await page.locator("h1").waitFor();
        const barriers = await barriersOn(page);
        const ids = (await page.locator("main").innerText()).match(/\S+#\d+|\b[aq]1\b|pawl (resume|approve)/g) ?? [];
        found.push(...[...barriers, ...ids].map((one) => `${hash} at ${screen.viewport.width}: ${one}`));
      }
      found.push(...faults);
    }
    return found;
  }

  inTurn(
    "a change is reviewed: findings first, renames, words, two sides, viewed files, and comments that revise",
    async () => {
      const rewrite = `sed -i 's/toLowerCase()/toLowerCase() + "."/' text.js; sed -i 's/lower("A"), "a"/lower("A"), "a."/' ${TESTS}`;
      const work = `${FIX}; ${rewrite}; mv old.txt new.txt; rm gone.txt; seq 400000 > large.txt; ${explain("A full stop was asked for.")}`;
      const agent = { command: `grep -q 'text.js:3' && echo revised > revised && exit; ${inLaps(work).command}` };
      const files = { ...RED, "old.txt": "one\ntwo\n", "gone.txt": "gone\n" };
      const { run, project } = await site.run({
        ...files,
        "pawl.yaml": { goal: "Mend trim.", checks: "node --test", agent },
      });
      expect(await tour([`#/runs/${run}`, `#/runs/${run}/changes?view=split`])).toEqual([]);

      const phone = (await open(`#/runs/${run}`, PHONE)).page;
      const [diff, approve] = [phone.locator(".patch"), phone.getByRole("button", { name: /^Approve/ })];
      const { y, height } = (await diff.boundingBox()) ?? {};
      expect((await approve.boundingBox())?.y, "the approval lies below all of its diff").toBeGreaterThan(y + height);

      const { page, faults } = await open(`#/runs/${run}/changes`, DESKTOP);
      const [, count, added, removed] = /(\d+) files changed, (\d+) ins\S+ (\d+)/.exec(
        (await project.pawl("diff", "--stat")).stdout,
      );
      await sees(page, `${count} files +${Number(added).toLocaleString("en")} −${removed}`);
      expect((await project.pawl("report")).stdout).toContain(`${count} files, +${added} -${removed}`);
      expect(await page.locator(".file-head").allInnerTexts()).toEqual([
        expect.stringContaining(TESTS),
        expect.stringMatching(/gone.txt\s+Deleted/),
        expect.stringMatching(/large.txt\s+Added\s+\+400,000/),
        expect.stringMatching(/old.txt → new.txt\s+Renamed/),
        expect.stringContaining("text.js"),
      ]);
      await page.getByRole("button", { name: /Changed behaviour.*lower/ }).click();
      expect(await page.locator(".line:has(+ .finding:focus)").innerText()).toContain('test("lower"');
      const fixed = page.locator(".line.added", { hasText: "s.trim()" });
      expect([
        await fixed.locator("mark").innerText(),
        await fixed.locator(".hljs-keyword").first().innerText(),
      ]).toEqual(["trim", "export"]);
      await page.getByRole("link", { name: "Split" }).click();
      expect(await page.locator(".sides", { hasText: "trimEnd" }).innerText()).toMatch(/trimEnd.*s\.trim\(\)/s);

      await page.getByLabel(`Viewed ${TESTS}`).check();
      await page.getByRole("button", { name: "Comment on line 2 of text.js" }).focus();
      for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
      await page.getByRole("textbox", { name: "Comment on line 3 of text.js" }).fill("Say why this trims both ends.");
      await page.getByLabel("Comment on the whole change").fill("Nearly there.");
      await page.reload();
      await sees(page, "1 of 5 viewed");
      await press(page, "Revise with 1 comment");
      await page.waitForURL(({ hash }) => !hash.includes(run));
      const revision = page.url().split("/").at(-1);
      expect(await site.until(revision, ({ spent }) => spent.laps > 0)).toMatchObject({ from: run });
      const { brief } = await site.get(`/runs/${revision}/step?key=${encodeURIComponent("session/builder#1")}`);
      expect(brief.text).toMatch(/Nearly there.*On text.js:3.*s\.trim\(\).*Say why this trims both ends/s);
      await sees(page, "You asked for");
      await page.getByRole("link", { name: `on ${run}` }).click();
      await page.getByRole("link", { name: "Open the revision" }).waitFor();
      await page.keyboard.press("g");
      await page.locator("section", { hasText: "Merged or revised" }).getByText(`revised by ${revision}`).waitFor();
      expect(faults).toEqual([]);
    },
  );

  inTurn(
    "among many files a finding keeps its file and its line, and a comment says when its line has moved",
    async () => {
      const body = "  assert.ok(true);\n".repeat(12);
      const test = `import assert from "node:assert";\nimport test from "node:test";\nimport { n } from "./n.mjs";\n\ntest("long", () => {\n${body}  assert.equal(n, 1);\n});\n`;
      const work = `sed -i s/1/2/ n.mjs z.test.mjs; mkdir gen; (cd gen; touch $(seq 510)); ln -sf n.mjs link; ${explain("It is two now.")}`;
      const files = { "n.mjs": "export const n = 1;\n", "z.test.mjs": test, link: "text\n" };
      const yaml = { goal: "Two.", checks: "node --test", proof: "none", agent: laps(work) };
      const { run } = await site.run({ ...files, "pawl.yaml": yaml });
      const { page, faults } = await open(`#/runs/${run}/changes`, DESKTOP);
      await sees(page, "13 more files not shown");
      const file = page.locator(".file", { hasText: "z.test.mjs" });
      await file.locator(".line:has(+ .finding)", { hasText: 'test("long"' }).waitFor();
      await file.getByRole("button", { name: "Show more lines" }).click();
      await file.getByText('"node:assert"').waitFor();
      const { files: listed } = await site.get(`/runs/${run}/diff`);
      const link = listed.findIndex(({ path }) => path === "link");
      const { lines } = (await site.get(`/runs/${run}/diff?file=${link}`)).files[link];
      expect(lines.filter((line) => !/^[@\\]/.test(line))).toEqual(["-text", "It is now a symbolic link.", "+n.mjs"]);
      expect(faults).toEqual([]);

      const gate = site.owner.shared("moving");
      site.owner.write({ "go-1": "" }, gate);
      const live = await site.run(gated(gate, 2), "--detach");
      await page.goto(`${site.dashboard.url}#/runs/${live.run}/changes`);
      await page.getByRole("button", { name: "Comment on line 1 of n" }).click();
      await page.getByRole("textbox", { name: "Comment on line 1 of n" }).fill("Why one?");
      site.owner.write({ "go-2": "" }, gate);
      await sees(page, /n:1\s+of an earlier version\s+Why one/);
      expect(await page.locator(".comment").count()).toBe(0);
    },
  );

  inTurn("every tab of a scored run is open to all, and Back returns to the same place", async () => {
    const { run } = await site.run(scene("scored", 0));
    const tabs = ["", "/laps", "/laps/2", "/graph", "/timeline", "/steps", "/notes", "/experiments"];
    const step = `/steps/${encodeURIComponent("session/builder#1")}`;
    expect(await tour(["#/", ...[...tabs, step].map((tab) => `#/runs/${run}${tab}`)])).toEqual([]);

    const { page } = await open(`#/runs/${run}/steps`, DESKTOP);
    await page.getByRole("link", { name: "Checks", exact: true }).click();
    await page.getByLabel("Filter steps").fill("speed");
    await expect
      .poll(async () => new Set(await page.locator(".row .name").allInnerTexts()))
      .toEqual(new Set(["check speed"]));
    await page.setViewportSize({ width: 1280, height: 400 });
    await page.locator(".row").last().scrollIntoViewIfNeeded();
    const place = await page.evaluate(() => scrollY);
    for (const back of [() => page.goBack(), () => page.getByLabel("All steps").click()]) {
      await page.locator(".row").last().click();
      await sees(page, "Reason");
      await back();
      await expect.poll(() => page.evaluate(() => scrollY)).toBe(place);
      expect([place > 0, await page.getByLabel("Filter steps").inputValue()]).toEqual([true, "speed"]);
    }
  });

  inTurn("no edge of a graph passes behind a node, and a merge can leave units out", async () => {
    const { run, project } = await site.run(scene("units", 0));
    const asking = await site.run(scene("question", 0));
    expect(await tour(["", "/units", "/units/admin", "/graph"].map((tab) => `#/runs/${run}${tab}`))).toEqual([]);
    for (const [name, screen] of [run, asking.run].flatMap((one) => [
      [one, DESKTOP],
      [one, PHONE],
    ])) {
      const { page } = await open(`#/runs/${name}/graph`, screen);
      await page.locator(".node").first().waitFor();
      const hidden = await page.evaluate(() => {
        const nodes = [...document.querySelectorAll(".node")];
        const isBehind = ({ x, y }) =>
          nodes.some(
            (node) =>
              Math.abs(node.offsetLeft - x) < node.offsetWidth / 2 - 2 &&
              Math.abs(node.offsetTop - y) < node.offsetHeight / 2 - 2,
          );
        const pointsOf = (edge) =>
          Array.from({ length: 100 }, (_, at) => edge.getPointAtLength((at * edge.getTotalLength()) / 100));
        return [...document.querySelectorAll(".edge")].map((edge) => pointsOf(edge).some(isBehind));
      });
      expect([hidden.length > 5, hidden.includes(true)]).toEqual([true, false]);
    }

    const { page } = await open(`#/runs/${run}`, DESKTOP);
    await press(page, "Merge");
    await page.getByLabel(/^logger/).check();
    expect(await page.getByLabel(/^static/).isChecked()).toBe(true);
    expect(await barriersOn(page)).toEqual([]);
    await page.getByRole("dialog").getByRole("button", { name: "Merge" }).click();
    await sees(page, "Leaving out logger, static");
    expect(["router", "logger"].map((unit) => existsSync(join(project.dir, `src/${unit}.ts`)))).toEqual([true, false]);
    await sees(page, "The merge left out logger, static.");
    await press(page, "Merge the rest");
    await page.getByLabel(/^static/).check();
    await page.getByRole("dialog").getByRole("button", { name: "Merge" }).click();
    await sees(page, "The merge left out static.");
    const landed = project.git("log", "--format=%(trailers:key=Pawl-Unit,valueonly)").split("\n").filter(Boolean);
    expect([landed.includes("logger"), landed]).toEqual([true, [...new Set(landed)]]);
    expect((await site.get(`/runs/${run}/steps?search=ratchet`)).steps[0].kind).toBe("keep");

    const file = join(project.outside, "report.html");
    await project.pawl("report", "--html", "--out", file);
    await page.goto(pathToFileURL(file).href);
    expect(await page.locator("main").innerText()).toMatch(/A run of project, begun on \d{4}-.*admin: blocked/s);
    expect(await barriersOn(page)).toEqual([]);

    await page.goto(`${site.dashboard.url}#/runs/${asking.run}`);
    await page.getByLabel("Your answer").fill("Half an ans");
    await page.getByRole("link", { name: "Steps" }).click();
    await page.getByRole("link", { name: "Overview" }).click();
    expect(await page.getByLabel("Your answer").inputValue()).toBe("Half an ans");
  });

  test("what failed looks failed: an agent, a merge of units, and a long list of tests", async () => {
    const tests = "echo 1..30; for n in $(seq 30); do echo not ok $n - case $n; done; exit 1";
    const notes = "| a | b |\\n|---|---|\\n| 1 | 2 |\\n\\n- outer\\n  - inner\\n";
    const agent = laps(`printf '${notes}' > $PAWL_NOTES/index.md; touch x; echo 'I did **all** of it'; exit 3`);
    const yaml = { goal: "Be **quick**.", agent, checks: "sh tests.sh", limits: { laps: 1 } };
    const { run, project } = await site.run({ "tests.sh": tests, "pawl.yaml": yaml });
    const { page } = await open(`#/runs/${run}/steps?show=failed`, DESKTOP);
    await page.getByRole("link", { name: /Failed builder exited 3/ }).waitFor();
    await page
      .getByRole("link", { name: /Failing check/ })
      .first()
      .click();
    await sees(page, "and 20 more");
    await page.getByRole("link", { name: "Notes" }).click();
    await page.getByRole("columnheader", { name: "b" }).waitFor();
    expect(await page.locator("li li").innerText()).toBe("inner");
    await page.keyboard.press("g");
    await page.getByRole("heading", { level: 1, name: /stopped short/ }).waitFor();
    const { stdout: html } = await project.pawl("report", "--html");
    expect([html.split("</style>")[1].includes("**"), html]).toEqual([
      false,
      expect.stringMatching(/What still fails.*case 1/s),
    ]);

    const units = { a: { goal: "A", checks: "test -e a" }, b: { goal: "B", checks: "test -e b" } };
    const command = "[ $PAWL_UNIT = a ] || sleep 1; touch $PAWL_UNIT";
    const both = await site.run({
      "both.sh": "! (test -e a && test -e b) || { echo a and b clash; exit 1; }",
      "pawl.yaml": { agent: { command }, checks: "sh both.sh", units, attempts: 1 },
    });
    const [{ id }] = (await site.get(`/runs/${both.run}/units?state=failed`)).items;
    await page.goto(`${site.dashboard.url}#/runs/${both.run}/units/${id}`);
    await page.getByRole("link", { name: "See the evidence" }).click();
    await sees(page, "a and b clash");
    const [{ id: step }] = (await site.get(`/runs/${both.run}`)).verdicts;
    expect((await site.get(`/runs/${both.run}/step?key=${encodeURIComponent(step)}`)).kind).toBe("check");
  });

  test("an expired approval has no buttons", async () => {
    const flow = `import { workflow } from "pawl";
      export default workflow({ agent: { command: "true" } }, (run) => run.approve("Ship?", run.start, { deadline: "1s" }));`;
    const { run } = await site.run({ "pawl.ts": flow });
    const { page } = await open(`#/runs/${run}`, DESKTOP);
    await sees(page, "This approval has expired");
    expect(await page.getByRole("button", { name: /Approve|Reject/ }).count()).toBe(0);
    await page.getByRole("button", { name: "Resume" }).waitFor();
    await page.keyboard.press("g");
    await page.getByRole("link", { name: new RegExp(`${run}.*Expired`) }).waitFor();
  });

  test("an action that was interrupted is unknown, before and after the choice", async () => {
    const gate = site.owner.shared("unknown");
    site.owner.write({ "go-1": "" }, gate);
    // biome-ignore lint/suspicious/noThenProperty: a key of pawl.yaml
    const { run, project } = await site.run(gated(gate, 1, { then: `touch ${gate}/began; sleep 600` }));
    const { page } = await open(`#/runs/${run}`, DESKTOP);
    await press(page, "Approve and resume");
    await appears(join(gate, "began"));
    await project.pawl("stop");
    await sees(page, "it is unknown whether it took effect. Resume the run");
    await press(page, "Resume");
    await page.getByRole("button", { name: "Run it again" }).waitFor();
    await press(page, "Go on without");
    await sees(page, "It was not run again");
    expect(await page.locator("main").innerText()).not.toContain("It worked");
    expect((await project.pawl("status")).stdout).toContain("may or may not have taken effect");
  });

  test.for(["claude", "codex"] as const)(
    "a transcript of the real %s shows its words and its tools",
    async (name, { skip }) => {
      if (!hasAgent(name)) skip();
      const model = await startModel([{ sh: "echo done > made" }, { text: "Made the file." }]);
      onTestFinished(() => model.close());
      const project = site.project({ "pawl.yaml": { goal: "Make it.", agent: name, checks: "test -e made" } });
      Object.assign(project.env, { ...agentEnv(name, model), HTTPS_PROXY: model.url });
      const { json } = await project.run();
      const { page } = await open(`#/runs/${json.run}/steps/${encodeURIComponent("session/builder#1")}`, PHONE);
      await page.locator(".transcript .tool", { hasText: "echo done > made" }).waitFor();
      expect([await page.locator(".transcript .text").last().innerText(), await barriersOn(page)]).toEqual([
        "Made the file.",
        [],
      ]);
    },
  );
});
