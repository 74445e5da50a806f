// Writes the dashboard's pictures in docs/images, from a real run with a scripted agent. Build first.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DIST, stage } from "../bench/stage.mjs";
import { launchChromium, startDashboard } from "./browser.mjs";
import { scene } from "./scenes.mjs";

const IMAGES = fileURLToPath(new URL("../docs/images", import.meta.url));
const PICTURES = [
  ["dashboard.png", "scored", ".plot circle", { viewport: { width: 1200, height: 925 }, colorScheme: "light" }],
  ["dashboard-phone.png", "approval", ".patch", { viewport: { width: 390, height: 925 }, colorScheme: "dark" }],
];

mkdirSync(IMAGES, { recursive: true });
const browser = await launchChromium();
try {
  for (const [file, name, ready, screen] of PICTURES) {
    const project = stage(Object.entries(scene(name)));
    const [{ run }] = project.pawl("run").events;
    const env = { PATH: process.env.PATH, HOME: project.root };
    const dashboard = await startDashboard(fileURLToPath(new URL("cli.js", DIST)), env);
    try {
      const page = await browser.newPage(screen);
      await page.goto(`${dashboard.url}#/runs/${run}`);
      await page.locator(ready).first().waitFor();
      await page.screenshot({ path: join(IMAGES, file), animations: "disabled" });
      console.log(`Wrote docs/images/${file}`);
    } finally {
      await dashboard.close();
      project.remove();
    }
  }
} finally {
  await browser.close();
}
