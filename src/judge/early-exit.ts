/**
 * A plain script of assertions shows only its exit status, and the code that it loads can end it early with 0. So a pass
 * is confirmed by running the script once more, changed so that it fails wherever it ends by itself.
 */
import type { Snapshot } from "../workflow/nouns.ts";
import type { JudgeContext } from "./context.ts";
import type { Trial } from "./lost.ts";
import { isTest } from "./protection/conventions.ts";
import { namedBy } from "./protection/named.ts";
import { textOf } from "./snapshots.ts";
import { editsOf } from "./views.ts";

interface ScriptLanguage {
  /** Matches the names of its files. */
  files: RegExp;
  /** Whether a script can load other code into its own process. */
  loads: RegExp;
  /** The script with each of its own exits, and its end, made to fail. */
  failingAtItsEnd(script: string): string;
  /** A script that does nothing but fail. */
  failing: string;
}

const LANGUAGES: ScriptLanguage[] = [
  {
    files: /\.[cm]?[jt]s$/,
    loads: /\b(import|require)\b/,
    // `beforeExit` comes once nothing is left to await, and never after `process.exit`.
    failingAtItsEnd: (script) =>
      `${script.replaceAll("process.exit(", "((..._) => process.exit(97))(")}\n;process.on("beforeExit", () => process.exit(97));\n`,
    failing: "process.exit(97);\n",
  },
  {
    files: /\.py$/,
    loads: /\b(import|exec)\b/,
    failingAtItsEnd: (script) =>
      `${script.replace(/(?<![\w.]|def )(sys\.exit|os\._exit|exit|quit|raise SystemExit)\(/g, '(lambda *_: __import__("os")._exit(97))(')}\nraise SystemExit(97)\n`,
    failing: "raise SystemExit(97)\n",
  },
  {
    files: /\.(ba)?sh$/,
    loads: /(^|[;&|]|\bthen|\bdo)\s*(\.|source)\s/m,
    failingAtItsEnd: (script) => `${script.replace(/\b(exit|exec)( +[^\s;&|)<>]+|$)/gm, "exit 97;$&")}\nexit 97\n`,
    failing: "exit 97\n",
  },
];

/** Code that can end a process, or swallow what would have failed it. */
const ENDS_A_PROCESS =
  /exit|abort|\bkill\b|\bquit\b|\bexec|uncaught|unhandled|excepthook|\bprocess\s*\[|getattr|\beval\b|\btrap\b/gi;
const MOST_SCRIPTS = 5;
const MOST_SOURCES = 200;

/** The script of a passing check that the work keeps from reaching its end, if there is one. */
export async function scriptCutShort(context: JudgeContext, trial: Trial): Promise<string | undefined> {
  const { check, base, candidate, protection, onBase, delivered } = trial;
  if (delivered.tests || check.run === undefined || check.score || check.report === "verdict") return undefined;
  const { snapshots, results } = context;
  const { executed } = await namedBy(check.run, protection.rules.dir, protection.survey.listing, { arguments: false });
  const scripts = executed.filter((path) => protection.covers(path) || isTest(path)).slice(0, MOST_SCRIPTS);
  const changes = scripts.length > 0 ? (await editsOf(snapshots, trial)).all : [];

  for (const path of scripts) {
    const language = LANGUAGES.find(({ files }) => files.test(path));
    const sources = changes.filter((change) => change.path !== path && language?.files.test(change.path));
    if (!language || sources.length === 0) continue;
    const passesWith = async (on: Snapshot, edit: (script: string) => string): Promise<boolean> => {
      const script = `${(await snapshots.read(on.commit, path)) ?? ""}`;
      if (!language.loads.test(script)) return false;
      const entry = { mode: "100755", blob: await snapshots.writeBlob(edit(script)) };
      const snapshot = await snapshots.edit(
        on,
        [{ raw: Buffer.from(path).toString("latin1"), entry }],
        "Make the script fail",
      );
      return (await results.of({ check, snapshot, best: base, clean: true })).status === "pass";
    };
    if (!(await passesWith(candidate, language.failingAtItsEnd))) continue;
    // The check may never run this script, or may not mind if it fails.
    if (await passesWith(candidate, (script) => `${/^#!.*\n/.exec(script)?.[0] ?? ""}${language.failing}`)) continue;

    // A library may be what ends the script. So it takes a base on which it did reach its end, or a new way to exit.
    if (onBase?.status === "pass" && !(await passesWith(base, language.failingAtItsEnd))) return path;
    for (const { before, after } of sources.slice(0, MOST_SOURCES)) {
      const [then = 0, now = 0] = [await textOf(snapshots, before), await textOf(snapshots, after)].map(
        (text) => text.match(ENDS_A_PROCESS)?.length,
      );
      if (now > then) return path;
    }
  }
  return undefined;
}
