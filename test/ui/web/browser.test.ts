import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { scene } from "../../../scripts/scenes.mjs";
import { DELETE_LOWER, explain, FIX, inLaps, RED } from "../../judge/text-project.ts";
import { has } from "../../support/tools.ts";
import { browse, press, sees } from "./browse.ts";
import { gated, HOSTILE, MARKUP, stage } from "./stage.ts";

describe.skipIf(!has("chromium"))("the dashboard in Chromium", () => {
  const site = stage();
  const { open } = browse(site);
  const pass = (gate: string, lap: number) => site.owner.write({ [`go-${lap}`]: "" }, gate);

  test("it watches a live run, catches up after a drop, approves its request, sees it go on, and merges", async () => {
    const { page, faults } = await open("");
    await sees(page, "No runs yet");
    const gate = site.owner.shared("live");
    // biome-ignore lint/suspicious/noThenProperty: a key of pawl.yaml
    const { run, project } = await site.run(gated(gate, 3, { then: `cp n ${gate}/published` }), "--detach");
    await page.getByRole("link", { name: /Count up.*Running/ }).click();
    await page.getByRole("link", { name: /lap 1 builder/ }).click();
    await sees(page, "waiting in lap 1");
    await page.goBack();

    await page.keyboard.press("s");
    await page.getByLabel("Message").fill("Mind the gap.");
    await press(page, "Send");
    await page.getByRole("heading", { name: "You said" }).waitFor();
    pass(gate, 1);
    await sees(page, "0 → 1");

    // The server's port and token stay; only the connection goes.
    await page.route("**/api/**", (request) => request.abort());
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await sees(page, "The connection to pawl ui is lost");
    pass(gate, 2);
    await site.until(run, ({ spent }) => spent.laps === 2);
    expect(await page.getByText("0 → 1").count()).toBe(1);
    await page.unroute("**/api/**");
    await sees(page, "0 → 2");
    expect(await page.getByRole("alert").count()).toBe(0);

    pass(gate, 3);
    const request = page.getByRole("region", { name: "Request a1" });
    await request.locator(".added", { hasText: "+3" }).waitFor();
    await request.getByRole("link", { name: /Passing count.*score 3/ }).waitFor();
    expect(await page.title()).toContain("Needs you");
    await press(page, "Approve");
    await sees(page, "It worked.");
    expect(readFileSync(join(gate, "published"), "utf8")).toBe("3\n");
    const { brief } = await site.get(`/runs/${run}/step?key=${encodeURIComponent("session/builder#2")}`);
    expect(brief.text).toContain("Mind the gap.");

    await site.until(run, ({ live }) => !live);
    await press(page, "Merge");
    await page.getByRole("heading", { name: "Merge into main" }).waitFor();
    await page.getByRole("dialog").getByRole("button", { name: "Merge" }).click();
    await sees(page, `Merged pawl/${run}`);
    expect(project.read("n")).toBe("3\n");
    await sees(page, "It is merged.");
    expect(await page.getByRole("button", { name: "Merge", exact: true }).count()).toBe(0);
    await page.keyboard.press("g");
    await page.getByRole("link", { name: /Count up.*Merged/ }).waitFor();
    expect(faults).toEqual([]);
  });

  test("a change of behaviour shows its test, its reason and its diff, and is approved once", async () => {
    const agent = inLaps(`${FIX}; ${DELETE_LOWER}; ${explain("Nobody needs lower.")}; mkdir lib; echo 1 > lib/a.js`);
    const { run } = await site.run({
      ...RED,
      ".gitignore": "lib/\n",
      "pawl.yaml": { goal: "Mend trim.", checks: "node --test", agent },
    });
    const { page, faults } = await open(`#/runs/${run}`);
    const request = page.getByRole("region", { name: "Request a1" });
    await request.locator(".removed", { hasText: 'test("lower"' }).first().waitFor();
    expect(await request.innerText()).toMatch(/lower.*no longer runs.*Nobody needs lower/s);
    await sees(page, "The agent wrote lib/a.js, which git ignores");
    expect(await site.call(`/runs/${run}/merge`, {})).toMatchObject({ status: 409, json: { outcome: "unapproved" } });
    await press(page, "Approve and resume");
    await sees(page, "It worked.");
    await site.until(run, ({ live }) => !live);
    expect(faults).toEqual([]);
  });

  test("a limit is raised from its stop, a mistake in it loses nothing, and the run can be stopped", async () => {
    const gate = site.owner.shared("budget");
    pass(gate, 1);
    const { run } = await site.run(gated(gate, 3, { limits: { dollars: 1 } }));
    const { page } = await open(`#/runs/${run}`);
    await press(page, "Raise the limit");
    expect(await page.getByLabel("Dollars").inputValue()).toBe("2");
    await page.getByLabel("Time").fill("soon");
    await press(page, "Apply and resume");
    await sees(page, /^Time must be a duration/);
    await page.getByLabel("Time").fill("2h");
    await press(page, "Apply and resume");
    await sees(page, "of $2.00");
    await sees(page, "lap 2 builder");
    await press(page, "Stop");
    await press(page, "Stop now");
    await sees(page, "Stopped by a person.");
    expect(await site.get(`/runs/${run}`)).toMatchObject({ stop: "stopped", live: false });
  });

  test("a graph shows its path and where it waits, and an answer from a phone resumes it", async () => {
    const { run } = await site.run(scene("question", 0));
    const { page, faults } = await open(`#/runs/${run}/graph`, { viewport: { width: 360, height: 740 } });
    await page.locator(".node.is-waiting", { hasText: "help" }).waitFor();
    expect(await page.locator(".caption.taken").allTextContents()).toEqual([
      "pass",
      "pass ×3",
      "fail, at most 2 ×2",
      "fail",
    ]);
    await page.keyboard.press("1");
    await page.setViewportSize({ width: 360, height: 600 });
    const asked = await page.locator(".request").getByText("How should a retry tell?").boundingBox();
    const form = await page.locator(".reply").boundingBox();
    expect(form?.y, "the form lies below the question").toBeGreaterThan((asked?.y ?? 0) + (asked?.height ?? 0));
    await page.getByLabel("Your answer").fill("Send an idempotency key.");
    await press(page, "Answer and resume");
    await sees(page, "It worked.");
    await page.keyboard.press("2");
    await page.locator(".node.is-satisfied").waitFor();
    expect(faults).toEqual([]);
  });

  test("units show their root cause and their parallel sessions, by keyboard alone", async () => {
    const { run } = await site.run(scene("units", 0.3));
    const { page, faults } = await open(`#/runs/${run}/units?state=blocked`);
    await sees(page, "Blocked by sessions");
    for (const key of ["j", "j", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("heading", { name: "Root cause" }).waitFor();
    expect(page.url()).toMatch(/units\/admin$/);
    await page.getByRole("link", { name: /sessions.*sessions\/own did not pass/ }).waitFor();
    await page.keyboard.press("4");
    await page.locator(".node.is-failed").waitFor();
    expect(await page.locator(".node.is-blocked").allTextContents()).toEqual([
      "authBlocked by sessions",
      "adminBlocked by sessions",
    ]);
    await page.keyboard.press("5");
    await sees(page, /Up to [23] sessions at once/);

    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const light = await background();
    await page.keyboard.press("t");
    await page.reload();
    await sees(page, "sessions at once");
    expect(await background()).not.toBe(light);
    expect(faults).toEqual([]);
  });

  test("markup and escape codes stay text on every page and in the report, and nothing overflows a phone", async () => {
    const name = `${MARKUP.replaceAll("/", "")}\x1b[31m.txt`;
    const agent = `const fs = require("fs"), text = ${JSON.stringify(HOSTILE)};
      fs.writeFileSync(${JSON.stringify(name)}, text + "\\n");
      fs.writeFileSync(process.env.PAWL_NOTES + "/index.md", "# " + text + "\\n\\n[go](javascript:window.owned=1)\\n");
      console.log(JSON.stringify({ type: "tool", name: text, input: text }) + "\\n" + text + "w".repeat(400));`;
    const { run, project } = await site.run({
      "agent.cjs": agent,
      "check.sh": "cat ./*.txt; exit 1\n",
      "pawl.yaml": {
        goal: `${HOSTILE}\nMore.`,
        agent: { command: "node agent.cjs" },
        checks: { own: "sh check.sh" },
        limits: { laps: 1 },
      },
    });
    const step = (key: string): string => `#/runs/${run}/steps/${encodeURIComponent(key)}`;
    const { page, faults } = await open("", { viewport: { width: 360, height: 740 } });
    const staysText = async (): Promise<void> => {
      expect(await page.evaluate(() => document.body.textContent)).not.toMatch(
        /[^\P{Cc}\n\t]|\u202e|\]0;title(?!\^G)/u,
      );
      expect(await page.locator("main :is(img, script, a[href^=javascript])").count()).toBe(0);
      expect(await page.evaluate(() => ["owned" in window, document.documentElement.scrollWidth])).toEqual([
        false,
        360,
      ]);
    };
    const pages: [hash: string, holder: string, text?: string][] = [
      ["#/", ".run strong"],
      [`#/runs/${run}`, ".prose"],
      [`#/runs/${run}/changes`, ".path", `${MARKUP.replaceAll("/", "")}^[[31m.txt`],
      [`#/runs/${run}/laps/1`, ".added", `${MARKUP}^[[31m^[]0;title^G<U+202E>end`],
      [`#/runs/${run}/steps`, ".row.step", "changed <img"],
      [step("session/builder#1"), ".transcript .text"],
      [`${step("session/builder#1")}?part=brief`, "pre"],
      [step("check/own#2"), "pre"],
      [`#/runs/${run}/notes`, ".notes-pages h3"],
    ];
    for (const [hash, holder, hasText = `${MARKUP}end`] of pages) {
      await page.goto(`${site.dashboard.url}${hash}`);
      await page.locator(holder, { hasText }).first().waitFor();
      await staysText();
    }
    expect(faults).toEqual([]);

    const file = join(project.outside, "report.html");
    await project.pawl("report", "--html", "--out", file);
    await page.goto(pathToFileURL(file).href);
    await page.locator("blockquote", { hasText: `${MARKUP}end` }).waitFor();
    await staysText();
    expect(faults).toEqual([pathToFileURL(file).href]);
  });

  test("a page says so when its run is unknown, and when its link is from an earlier server", async () => {
    const { page } = await open("#/runs/no-such-run");
    await sees(page, 'there is no run named "no-such-run"');
    const { port } = new URL(site.dashboard.origin);
    await site.dashboard.close();
    await sees(page, "The connection to pawl ui is lost");
    await site.open("--port", port);
    await sees(page, "This link is from an earlier pawl ui");
  });
});
