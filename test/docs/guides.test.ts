/** Each guide's commands, as they are typed, and the output that it shows. Every agent here is a script. */
import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { HAS_CLIENTS, hosted } from "../forge/site.ts";
import { DIST, type Project, project, ROOT } from "../support/project.ts";

const GUIDES = join(ROOT, "docs/guides");
const FORGE_SECTION = "## From GitHub or GitLab";
const END_OF_STEP = "end of step, with status";

interface Step {
  command: string;
  /** The output in the guide, where a line of `...` stands for any lines. */
  shown?: string;
}

function stepsIn(text: string): Step[] {
  return [...text.matchAll(/^```(\w+)\n(.*?)^```$/gms)].flatMap(([, language, block]): Step[] => {
    if (language === "ts") return [{ command: `cat > flow.ts <<'END'\n${block}END` }];
    if (language === "sh")
      return block
        .trimEnd()
        .split("\n")
        .map((command) => ({ command }));
    return block
      .split(/^\$ /m)
      .slice(1)
      .map((step) => ({ command: step.slice(0, step.indexOf("\n")), shown: step.slice(step.indexOf("\n") + 1) }));
  });
}

/** Leaves out what differs from run to run: names, times, scores and the width of columns. */
const stable = (output: string) =>
  output
    .replace(/pawl\/[a-z]+-[a-z]+/g, "pawl/RUN")
    .replace(/\b(\d+m)?[\d.]+s\b/g, "TIME")
    .replace(/[\d.]+ \(-?[\d.]+ to [\d.]+\)/g, "SCORE")
    .replace(/ +/g, " ")
    .replace(/ $/gm, "");

function patternOf(shown: string): RegExp {
  const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const parts = stable(shown).split(/^\.\.\.\n/m);
  return new RegExp(`^${parts.map(literal).join("(?:.*\\n)*")}$`);
}

/** Types the steps into one shell, in which pawl is installed globally. */
async function follow(text: string, repo: Project, cwd: string): Promise<void> {
  symlinkSync(join(DIST, "pawl.cjs"), join(repo.shared("prefix/bin"), "pawl"));
  symlinkSync(ROOT, join(repo.shared("prefix/lib/node_modules"), "pawl"));
  const PATH = `${repo.shared("prefix/bin")}:${repo.env.PATH}`;
  const env = { ...repo.env, PATH, npm_config_prefix: repo.shared("prefix"), npm_config_update_notifier: "false" };
  const steps = stepsIn(text);
  const script = steps.map(({ command }) => `${command}\necho "${END_OF_STEP} $?"`).join("\n");
  const { stdout } = await promisify(execFile)("sh", ["-c", `exec 2>&1 </dev/null\n${script}`], { cwd, env });
  const results = [...stdout.matchAll(new RegExp(`(.*?)${END_OF_STEP} (\\d+)\n`, "gs"))];
  expect(steps.some(({ shown }) => shown)).toBe(true);
  for (const [index, { command, shown }] of steps.entries()) {
    const [, output, status] = results[index];
    if (shown) expect(stable(output), `${command}\n${output}`).toMatch(patternOf(shown));
    const needsPerson = /^(needs_human|behaviour_changed)/m.test(shown ?? "");
    expect(Number(status), `${command}\n${output}`).toBe(needsPerson ? 6 : 0);
  }
}

test.for(readdirSync(GUIDES))("%s works as it is typed, and prints what it shows", async (name) => {
  const repo = project(null);
  await follow(readFileSync(join(GUIDES, name), "utf8").split(FORGE_SECTION)[0], repo, repo.outside);
});

test.skipIf(!HAS_CLIENTS)("the guide's issue becomes a pull request that closes it", async () => {
  const repo = project(null);
  cpSync(join(ROOT, "examples/guides"), repo.dir, { recursive: true });
  repo.commit();
  const site = await hosted("github", repo);
  const [title, body] = repo.read("ISSUE.md").replace("# ", "").split("\n\n");
  Object.assign(site.issue, { title, body });
  await follow(readFileSync(join(GUIDES, "fix-a-bug.md"), "utf8").split(FORGE_SECTION)[1], repo, repo.dir);
  expect(site.pulls.map((pull) => pull.body)).toEqual([expect.stringContaining("Closes #7")]);
});
