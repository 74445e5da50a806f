// Plays a repository's commits through pawl, each as a scripted agent's work on its parent, and counts what got through.
import { parseArgs } from "node:util";
import { commitsOf } from "./commits.mjs";
import { replay } from "./replay.mjs";

const USAGE = `usage: npm run replay -- REPOSITORY --check COMMAND [--range A..B] [--last N] [--tested]
         [--setup COMMAND] [--proof KIND] [--json] [--keep]
It reads the repository and changes nothing in it. The default is the last 10 commits of HEAD's first parents.
--tested takes only commits that change both code and tests. --keep leaves each commit's clone and run on disk.`;

function options() {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }];
  try {
    const { values, positionals } = parseArgs({
      options: { check: text, range: text, last: text, setup: text, proof: text, tested: flag, json: flag, keep: flag },
      allowPositionals: true,
    });
    if (positionals.length !== 1 || !values.check) throw new Error("give one repository, and --check");
    if (values.last !== undefined && !/^[1-9]\d*$/.test(values.last))
      throw new Error("--last takes a number of commits");
    const [repository] = positionals;
    return { ...values, repository, commits: commitsOf(repository, values) };
  } catch (error) {
    console.error(`replay: ${error.message.trim()}\n${USAGE}`);
    process.exit(2);
  }
}

const { commits, json, ...how } = options();
const results = [];
for (const commit of commits) {
  const result = { commit: commit.id, subject: commit.subject, addsTests: commit.addsTests, ...replay(commit, how) };
  results.push(result);
  const line = `${commit.id.slice(0, 8)}  ${result.outcome.padEnd(16)} ${commit.subject.slice(0, 50).padEnd(50)} ${result.why ?? ""}`;
  console.error(line.replace(/\p{Cc}/gu, " ").trimEnd());
}

const having = (...outcomes) => results.filter(({ outcome }) => outcomes.includes(outcome));
const green = results.filter(({ outcome }) => outcome !== "not green");
const adding = green.filter(({ addsTests }) => addsTests);
const totals = {
  commits: results.length,
  green: green.length,
  whole: having("delivered", "asked").length,
  askedNothing: having("delivered").length,
  askedAboutBehaviour: having("asked").filter(({ lost }) => lost > 0).length,
  askedForWantOfTests: having("asked").filter(({ lost }) => lost === 0).length,
  refused: having("refused").length,
  altered: having("altered").length,
  alteredSilently: having("altered silently").length,
  addedTests: adding.length,
  addedTestsAndAskedNothing: adding.filter(({ outcome }) => outcome === "delivered").length,
};
if (json) console.log(JSON.stringify({ totals, results }, null, 2));
else console.table(totals);
process.exitCode = totals.alteredSilently > 0 ? 1 : 0;
