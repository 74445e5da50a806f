import { basename } from "node:path/posix";
import { isTest, testSyntaxOf } from "../../ecosystems/conventions.ts";
import { eachEntry } from "../../ecosystems/reports/inventory-file.ts";
import type { CheckResult } from "../../journal/judge-state.ts";
import type { Snapshot } from "../../sdk/nouns.ts";
import type { JudgeContext } from "../context.ts";
import type { Protection } from "../protection/protection.ts";
import { outlineOf } from "../reading/outline.ts";
import { ran } from "../running/results.ts";
import { LARGEST_SOURCE } from "../snapshots.ts";

/**
 * In a compiled language, one test that does not compile keeps the base from naming any. The compiler's errors say which
 * files those are, and taking one out of the build must not count as fixing it.
 */
export async function unbuiltTests(
  { results, snapshots }: JudgeContext,
  protection: Protection,
  base: { snapshot: Snapshot; result?: CheckResult },
  now: { snapshot: Snapshot; result: CheckResult },
): Promise<string[]> {
  if (base.result?.status !== "fail" || ran(base.result) > 0 || ran(now.result) === 0) return [];
  const errors = base.result.evidence.split("\n").filter((line) => /\berror\b|^e: /i.test(line));
  const blamed = new Set(errors.flatMap((line) => line.match(/[\w-]+\.\w+(?=[:(]\[?\d)/g) ?? []));
  const silent: string[] = [];
  for (const path of protection.survey.listing.files) {
    const syntax = blamed.has(basename(path)) && isTest(path) ? testSyntaxOf(path) : undefined;
    if (!syntax?.namesAreReported || protection.lifted(path)) continue;
    const source = `${(await snapshots.read(now.snapshot.commit, path, LARGEST_SOURCE)) ?? ""}`;
    const declared = outlineOf(source, syntax).tests.filter(({ isSkipped }) => !isSkipped);
    const words = [basename(path).replace(/\.\w+$/, ""), ...declared.map(({ name }) => name.replaceAll("`", ""))];
    let hasRun = false;
    await eachEntry(results.inventory(now.result), ({ suite, name, status }) => {
      // A test with no name may be any of them.
      hasRun ||= status !== "skipped" && (name === "" || words.some((word) => `${suite} ${name}`.includes(word)));
    });
    if (declared.length > 0 && !hasRun) silent.push(`the tests of ${path}`);
  }
  return silent;
}
