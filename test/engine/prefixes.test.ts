import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { EFFECTS, type EffectTable } from "../../src/effects/index.ts";
import { bundleWorkflow } from "../../src/engine/bundle.ts";
import { LocalDriver } from "../../src/engine/local/driver.ts";
import { drainInbox } from "../../src/engine/local/inbox.ts";
import { WorkflowContext } from "../../src/engine/workflow-context.ts";
import { digest } from "../../src/git/digest.ts";
import type { Entry, Started } from "../../src/journal/events.ts";
import { Journal } from "../../src/journal/journal.ts";
import { Recorder } from "../../src/journal/recorder.ts";
import { Refusal } from "../../src/sdk/refusal.ts";
import type { RunContext } from "../../src/workspace/run-context.ts";
import type { Step } from "../../src/workspace/step.ts";

const SEEDS = Number(process.env.PAWL_SEEDS ?? 4);
const folder = mkdtempSync(join(tmpdir(), "pawl-prefixes-"));
let workflowContext: WorkflowContext;

beforeAll(async () => {
  workflowContext = new WorkflowContext(
    await bundleWorkflow(fileURLToPath(new URL("random-flow.ts", import.meta.url))),
  );
});
afterAll(() => rmSync(folder, { recursive: true }));

/** Lets one waiting effect finish whenever the driver is idle, in an order that only their keys decide. */
class Scheduler {
  readonly ran: string[] = [];
  readonly #waiting = new Map<string, () => void>();
  #busy = true;
  #over = false;

  turn({ key, signal }: Step): Promise<void> {
    this.ran.push(key);
    this.stir();
    return new Promise((resolve, reject) => {
      this.#waiting.set(key, resolve);
      signal.addEventListener("abort", () => {
        this.#waiting.delete(key);
        reject(signal.reason);
      });
    });
  }

  stir(): void {
    this.#busy = true;
  }

  async during<Result>(driving: Promise<Result>): Promise<Result> {
    const result = driving.finally(() => {
      this.#over = true;
    });
    while (!this.#over) {
      this.#busy = false;
      for (let ticks = 0; ticks < 4; ticks++) await tick();
      const [next] = [...this.#waiting.keys()].sort((a, b) => (digest(a) < digest(b) ? -1 : 1));
      if (this.#busy || next === undefined) continue;
      this.#waiting.get(next)?.();
      this.#waiting.delete(next);
    }
    return result;
  }
}

/** Commands are scripted, and one in five fails. Questions are real, and their replies come through the inbox. */
function effectsOf(scheduler: Scheduler, recorder: Recorder): EffectTable {
  const unlucky = (key: string): boolean => Number.parseInt(digest(`luck ${key}`).slice(0, 4), 16) % 5 === 0;
  return {
    ...EFFECTS,
    async exec(step, { snapshot }) {
      await scheduler.turn(step);
      if (unlucky(step.key)) throw new Refusal(`${step.key} failed`);
      return { snapshot, changed: [], tampered: [], exitCode: 0, output: step.key };
    },
    request(step, input) {
      const wait = async (): Promise<void> => {
        await scheduler.turn(step);
        const id = step.find("request", step.key)?.id ?? "";
        recorder.journal.post({
          type: "reply",
          id,
          outcome: unlucky(step.key) ? "rejected" : "answered",
          text: step.key,
        });
        drainInbox(recorder);
      };
      return EFFECTS.request({ ...step, wait }, input);
    },
  };
}

function journalOf([started, ...rest]: Entry[]): Journal {
  const times = [started, ...rest].map((entry) => entry?.time ?? 0);
  const now = vi.spyOn(Date, "now").mockImplementation(() => times.shift() ?? 0);
  const journal = Journal.create(mkdtempSync(join(folder, "run-")), started as Started);
  if (rest.length > 0) journal.append(rest);
  now.mockRestore();
  return journal;
}

async function driveFrom(prefix: Entry[]): Promise<{ detail: string; entries: Entry[]; ran: string[] }> {
  const journal = journalOf(prefix);
  const scheduler = new Scheduler();
  const recorder = new Recorder(journal, () => scheduler.stir());
  recorder.append([{ type: "resumed", settings: {} }]);
  const runContext = { abandoned: new Set(), started: {} } as RunContext;
  const driver = new LocalDriver({
    recorder,
    workflowContext,
    runContext,
    effects: effectsOf(scheduler, recorder),
    wait: true,
    epochLength: 4,
  });
  const { stop, detail } = await scheduler.during(driver.drive());
  const entries = [...journal.read()];
  journal.close();
  expect(stop, detail).toBe("blocked");
  return { detail, entries, ran: scheduler.ran };
}

function startedWith(seed: number): Entry {
  const start = { commit: "c", tree: "t" };
  return { type: "started", run: "random", origin: {}, start, settings: {}, seed, seq: 1, time: Date.now() } as Entry;
}

const finished = (entries: Entry[]): string[] => entries.flatMap((entry) => (entry.type === "result" ? entry.key : []));
const kindOf = (entry: Entry): string =>
  entry.type === "result"
    ? entry.error
      ? "failure"
      : entry.name
    : entry.type === "reply"
      ? entry.outcome
      : entry.type;

test("seeded random workflows resume from every prefix of their journal to the same result", async () => {
  const [kinds, results] = [new Set<string>(), new Set<string>()];
  for (let seed = 1; seed <= SEEDS; seed++) {
    const whole = await driveFrom([startedWith(seed)]);
    results.add(whole.detail);
    for (const entry of whole.entries) kinds.add(kindOf(entry));
    for (let length = 2; length < whole.entries.length; length++) {
      const prefix = whole.entries.slice(0, length);
      const resumed = await driveFrom(prefix);
      const where = `seed ${seed}, after ${length} events`;
      expect(finished(resumed.entries), where).toEqual(finished(whole.entries));
      expect(resumed.detail, where).toBe(whole.detail);
      expect(
        resumed.ran.filter((key) => finished(prefix).includes(key)),
        where,
      ).toEqual([]);
    }
  }
  expect(results.size).toBe(SEEDS);
  expect([...kinds]).toEqual(
    expect.arrayContaining(["failure", "cancel", "epoch", "answered", "rejected", "withdrawn"]),
  );
}, 600_000);
