/** `cargo nextest run`. It starts each test alone, and prints libtest's own output for those that fail. */

import { type Format, type Found, titled } from "../../reports/format.ts";

const RESULT = /^ *(?:TRY (\d+) )?([A-Z][A-Z +-]*?) \[[ \d.]*s?\] (?:\([^)]*\) )?(\S+) (\S.*)$/;

export const nextest: Format = {
  name: "nextest",
  trigger: /^ +Starting \d+ tests? across \d+ binar/,
  bothStreams: true,
  groupOf: () => "",
  parser(report) {
    let busy = false;
    // A test that is retried is printed once for each try, and the last one counts.
    const retried = new Map<string, Found>();
    return {
      get busy() {
        return busy;
      },
      line(line) {
        const [, attempt, word = "", binary, title = ""] = RESULT.exec(line) ?? [];
        busy = !/^ +Summary \[/.test(line);
        if (!busy) {
          report.recognised();
          for (const test of retried.values()) report.add(test);
          retried.clear();
          if (/ \d+\/\d+ tests? run/.test(line)) report.stoppedEarly();
        } else if (binary && !/^(START|SLOW|RETRY|DELAY|SETUP|TERMINATING)/.test(word)) {
          const { suites, name } = titled(title, "::");
          const status = /^(PASS|LEAK)$/.test(word) ? "passed" : word === "SKIP" ? "skipped" : "failed";
          const test: Found = { suites: [binary, ...suites], name, status };
          if (attempt) retried.set(`${binary} ${title}`, test);
          else report.add(test);
        }
      },
      end: () => busy && report.incomplete("nextest's output stops before its summary"),
    };
  },
};
