/** `bun test`, which names every test when its output is not a terminal. */

import { type Format, titled } from "../../../reports/format.ts";

const FILE = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \(attempt \d+\))?(?: \[[\d.]+m?s\])?$/;

export const bun: Format = {
  name: "Bun",
  trigger: /^bun test v\d|^\S+[._](?:test|spec)\.[cm]?[jt]sx?:$|^\((?:pass|fail|skip|todo)\) /,
  bothStreams: true,
  parser(report) {
    let file: string | undefined;
    // After a long run, the tests that failed or were skipped are listed again.
    let repeating = false;
    let busy = false;
    return {
      get busy() {
        return busy;
      },
      line(line) {
        const [, mark, title = ""] = RESULT.exec(line) ?? [];
        const path = FILE.exec(line)?.[1];
        if (/^Ran \d+ tests? across /.test(line)) {
          report.recognised();
          [busy, repeating] = [false, false];
        } else if (/^\d+ tests? (failed|skipped|todo):$/.test(line)) repeating = true;
        else if (path) file = report.locate(path);
        else if (line.startsWith("bun test v")) busy = file === undefined;
        else if (line.startsWith("# Unhandled error") && file)
          report.add({ file, name: file, status: "failed", kind: "invented" });
        else if (mark && file && !repeating) {
          const test = titled(title, " > ");
          const status = mark === "pass" ? "passed" : mark === "fail" ? "failed" : "skipped";
          report.add({ file, ...test, status, kind: test.name === "(unnamed)" ? "invented" : undefined });
          busy = true;
        }
      },
      end: () => busy && report.incomplete("Bun's output stops before its summary"),
    };
  },
};
