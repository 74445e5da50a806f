import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually, project } from "../support/project.ts";
import { Cluster } from "../support/temporal.ts";
import { has } from "../support/tools.ts";

test.skipIf(!has("temporal"))("a Temporal Schedule ticks, pays once for a failure, and takes new times", async () => {
  const cluster = new Cluster();
  onTestFinished(() => cluster.dispose());
  await cluster.start();
  const worker = await cluster.addWorker();
  const repo = project(
    { "pawl.yaml": { goal: "Go.", agent: { command: "touch a" }, checks: "test -e a" } },
    { env: cluster.env },
  );
  const schedule = (cron: string) => {
    const running = { ...repo.spawn("schedule", cron, "--tz", "Asia/Tokyo", "--engine", "temporal"), text: "" };
    running.child.stdout?.on("data", (text) => {
      running.text += text;
    });
    return running;
  };

  const often = schedule("*/2 * * * * *");
  await eventually(() => often.text.includes("has mended this") || often.child.exitCode !== null);
  expect([often.text, readdirSync(join(repo.home, "runs")).length]).toEqual([
    expect.stringContaining("ended as satisfied"),
    1,
  ]);
  expect(worker.text).toContain("session");
  often.child.kill("SIGTERM");
  expect((await often.done).code).toBe(0);

  await repo.pawl("merge");
  const [id] = readdirSync(join(repo.home, "schedules"));
  const described = () => JSON.parse(cluster.temporal("schedule", "describe", "--schedule-id", id, "--output", "json"));
  const yearly = schedule("0 3 1 1 *");
  await eventually(() => described().info.futureActionTimes[0].endsWith("-12-31T18:00:00Z"));
  cluster.temporal("schedule", "trigger", "--schedule-id", id);
  await eventually(() => yearly.text.includes("the checks hold"));
});
