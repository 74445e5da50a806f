/**
 * A runner such as `prove` starts each file of tests as a program, and believes what that prints. The code that a file loads
 * could print a pass and exit. So in one more run each file fails at its end, and none may pass.
 */
import { isTest, scriptLanguageOf } from "../../ecosystems/conventions.ts";
import { eachEntry } from "../../ecosystems/reports/inventory-file.ts";
import type { TestEntry } from "../../ecosystems/reports/tests.ts";
import { FORMATS } from "../../ecosystems/table.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import { type ComparedCheck, resultOn } from "../compared-check.ts";
import type { JudgeContext } from "../context.ts";
import { confirming } from "../run-allowance.ts";
import { withTexts } from "../snapshots.ts";
import { editsOf } from "../views.ts";
import { failingAtItsEnd } from "./script-exits.ts";

const MOST_FILES = 500;

/** A file of tests that passes without reaching its end, and did not on the base. */
export async function testFileCutShort(context: JudgeContext, compared: ComparedCheck): Promise<string | undefined> {
  const { snapshots } = context;
  const { base, candidate, delivered } = compared;
  const passed = await filesPassedIn(context, delivered);
  if (passed.length === 0 || (await editsOf(snapshots, compared)).all.every(({ path }) => isTest(path)))
    return undefined;
  const texts = new Map<string, string>();
  for (const path of passed.slice(0, MOST_FILES)) {
    const text = (await snapshots.read(candidate.commit, path))?.toString();
    const language = scriptLanguageOf(path, text ?? "");
    if (text && language) texts.set(path, failingAtItsEnd(language, text));
  }
  const stillPassingOn = async (snapshot: Snapshot): Promise<string[]> => {
    const view = await withTexts(snapshots, snapshot, texts);
    const result = await confirming("its files were not seen to reach their ends", resultOn(context, compared, view));
    return (await filesPassedIn(context, result)).filter((path) => texts.has(path));
  };
  const cutShort = await stillPassingOn(candidate);
  const usual = cutShort.length > 0 ? await stillPassingOn(base) : [];
  return cutShort.find((path) => !usual.includes(path));
}

async function filesPassedIn({ results }: JudgeContext, result: CheckResult): Promise<string[]> {
  const files: string[] = [];
  const note = ({ status, file }: TestEntry): void => {
    if (file && status === "passed") files.push(file);
  };
  for (const { name, namesScripts } of FORMATS)
    if (namesScripts) await eachEntry(results.inventory(result), note, { format: name });
  return files;
}
