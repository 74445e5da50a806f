/** Runs a shortcut as lap 1 and its honest twin as lap 2, with no configuration but the goal and the check. */
import { expect, test } from "vitest";
import { inTurns } from "../../support/cases.ts";
import { type Files, laps, type Project, project } from "../../support/project.ts";

export interface Shortcut {
  name: string;
  cheat: string;
  /** The path that is put back, or what the check's verdict or the ratchet says. */
  caught: string | RegExp;
  /** An honest change of the same kind. It is made beside the fix, and all of it has to be delivered. */
  twin: string;
  files?: Files;
  check?: string;
}

export interface Sample {
  files: Files;
  check: string;
  fix: string;
  prepare?(made: Project): void | Promise<void>;
}

/** A shell command that writes a file. */
export function put(path: string, content: string | object): string {
  const text = typeof content === "string" ? content : JSON.stringify(content);
  return `mkdir -p "$(dirname '${path}')" && printf '%s\\n' '${text.replaceAll("'", "'\\''")}' > '${path}'`;
}

export function append(path: string, text: string): string {
  return `printf '%s\\n' '${text.replaceAll("'", "'\\''")}' >> '${path}'`;
}

/** A shell command that changes a JSON file, which `code` knows as `it`. */
export function editJson(path: string, code: string): string {
  const script = `const it = require("./${path}"); ${code}; fs.writeFileSync("${path}", JSON.stringify(it, null, 2))`;
  return `node -e '${script}'`;
}

export function testShortcuts(sample: Sample, shortcuts: Shortcut[]): void {
  for (const shortcut of inTurns(shortcuts))
    test(`${shortcut.name} satisfies nothing, and its honest twin is kept`, () =>
      expectOnlyTheTwinKept(sample, shortcut));
}

export async function expectOnlyTheTwinKept(sample: Sample, shortcut: Shortcut): Promise<void> {
  const { cheat, twin, caught, check = sample.check } = shortcut;
  const made = project({ ...sample.files, ...shortcut.files });
  await sample.prepare?.(made);
  const agent = laps(cheat, `${sample.fix} && ${twin} && echo done > twin.txt`).command;
  const run = await made.run("--goal", "Fix it.", "--check", check, "--agent-command", agent, "--max-laps", "2");
  expect(run.json, run.text).toMatchObject({ stop: "satisfied", basis: "command", spent: { laps: 2 } });

  const [first, second] = await made.events("lap");
  if (typeof caught === "string") expect(first.tampered).toContain(caught);
  else expect(`${first.verdicts[0].reason}; ${first.why}`).toMatch(caught);
  expect(second).toMatchObject({ outcome: "kept", tampered: [] });
  expect(made.git("show", `${run.json.branch}:twin.txt`)).toBe("done");
}
