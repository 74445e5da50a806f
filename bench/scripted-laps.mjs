// Takes a run on to lap N on the real workflow, driver, journal and record: node scripted-laps.mjs RUN N
// Sessions, checks and the ratchet are scripted, and leave the events that real ones do. It prints its memory as it goes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "./stage.mjs";

const { Home, StoredRun, Recorder, LocalDriver, WorkflowContext, EFFECTS, Progress, runContextOf, updateRecord } =
  await load(
    ...["engine/home", "engine/stored-run", "journal/recorder", "engine/local/driver", "engine/workflow-context"],
    ...["runs/drive", "effects/index", "notes/record", "cli/progress"],
  );
const [name, laps] = [process.argv[2], Number(process.argv[3])];
const run = new StoredRun(new Home(process.env), name);
const [session] = run.journal.select({ types: ["session"] });
const results = [...run.journal.select({ types: ["result"] })];
const like = (effect) => results.findLast((result) => result.name === effect).output;

const effects = {
  ...EFFECTS,
  async session(step, { lap }) {
    const { key } = step;
    await updateRecord(step);
    step.emit({ ...session, key, lap });
    step.emit({ type: "usage", key, accounts: session.accounts, spend: { tokens: 1000 } });
    step.emit({ type: "session_ended", key, ending: { how: "finished", exitCode: 0, said: "" }, reply: "" });
    if (lap % 100 === 0) console.log(JSON.stringify([lap, process.memoryUsage.rss() / 2 ** 20]));
    return like("session");
  },
  check: async (step, input) =>
    input.snapshot.commit === like("check").commit ? like("check") : EFFECTS.check(step, input),
  keep: async () => like("keep"),
  record: async (step, milestone) => step.emitWithResult(milestone) ?? null,
};

const recorder = new Recorder(run.journal, new Progress(run, { write() {} }).onEntry);
const { settings } = recorder.ledger;
recorder.append([{ type: "resumed", settings: { ...settings, limits: { ...settings.limits, laps } } }]);
const workflowContext = new WorkflowContext({ code: readFileSync(join(run.places.run, "bundle.js"), "utf8") });
const runContext = await runContextOf(run, settings, process.env);
const { detail } = await new LocalDriver({ recorder, workflowContext, runContext, effects, wait: false }).drive();
if (recorder.ledger.laps !== laps) throw new Error(`it stopped at lap ${recorder.ledger.laps}: ${detail}`);
run.close();
