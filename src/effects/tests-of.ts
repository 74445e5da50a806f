import { isTest } from "../workspace/protection/conventions.ts";
import type { Effect } from "./step.ts";

/** Prose, pictures, data and settings: what no test could be expected for. */
const NOT_CODE =
  /(^|\/)(\.[^/]*|[A-Z][A-Z_-]*|Dockerfile|Makefile|go\.(mod|sum))$|\.(md|mdx|rst|adoc|txt|json|ya?ml|toml|ini|cfg|lock|example|svg|png|jpe?g|gif|ico)$/;

export function isCode(path: string): boolean {
  return !isTest(path) && !NOT_CODE.test(path);
}

/** Separates a change's tests from the rest, so that they can be run without it. */
export const testsOf: Effect<"testsOf"> = async ({ site }, { base, work }) => {
  await site.vouchFor(base, work);
  const changes = await site.store.git.changes(base.tree, work.tree);
  const tests = changes.filter(({ path }) => isTest(path));
  const code = changes.some(({ path }) => isCode(path));
  if (tests.length === 0) return { code };
  return {
    code,
    tests: await site.store.edit(
      base,
      tests.map(({ raw, after }) => ({ raw, entry: after })),
      "Add only the tests",
    ),
  };
};
