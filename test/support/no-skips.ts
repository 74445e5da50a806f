import type { Reporter } from "vitest/node";

/** In CI every tool is installed, so a skipped test is one that nobody runs. */
export const noSkips: Reporter = {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap((module) => [...module.children.allTests("skipped")])) {
      console.error(`CI may skip no test, and skipped: ${test.fullName}`);
      process.exitCode = 1;
    }
  },
};
