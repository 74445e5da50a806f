/** Pages of the dashboard in Chromium, and what every one of them is held to. */
import axe from "axe-core";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { launchChromium } from "../../../scripts/browser.mjs";
import { PATH } from "../../support/tools.ts";

export const DESKTOP = { viewport: { width: 1280, height: 800 }, colorScheme: "light" } as const;
export const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "dark" } as const;

export function browse(site: { dashboard: { url: string; origin: string } }) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium(PATH);
  });
  afterAll(() => browser.close());

  /** `faults` gathers what no page may do: throw, break its policy, or ask for anything outside the server. */
  async function open(hash: string, options: BrowserContextOptions = {}): Promise<{ page: Page; faults: string[] }> {
    const page = await browser.newPage({ reducedMotion: "reduce", ...options });
    const faults: string[] = [];
    onTestFinished(() => page.close());
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (line) => /Content Security|Trusted/i.test(line.text()) && faults.push(line.text()));
    page.on("request", (sent) => sent.url().startsWith(site.dashboard.origin) || faults.push(sent.url()));
    await page.goto(`${site.dashboard.url}${hash}`);
    return { page, faults };
  }
  return { open };
}

export const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

/** What axe finds against WCAG 2.1 AA, and whether the page is wider than its screen. */
export async function barriersOn(page: Page): Promise<string[]> {
  await page.waitForFunction(() => !document.querySelector(".skeleton"));
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  return page.evaluate(async () => {
    await Promise.all(
      document.getAnimations().map((one) => one.effect?.getTiming().iterations === 1 && one.finished.catch(() => {})),
    );
    const { violations } = await window.axe.run({
      runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"],
      preload: false,
    });
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    return document.documentElement.scrollWidth > innerWidth ? [...found, "it is wider than the screen"] : found;
  });
}
