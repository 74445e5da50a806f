import { stringify } from "yaml";

export interface Proposal {
  goal?: string;
  setup?: string;
  /** What pawl would run if the file had no `setup`. */
  foundSetup?: string;
  /** A check with `leftOut` is written as a comment, with that reason. */
  checks: { name: string; run: string; leftOut?: string; failing?: { names: string[]; known: boolean } }[];
  /** What is protected without being asked for. */
  protects: string[];
}

/** A short pawl.yaml that says what it leaves to the defaults. */
export function plainFile({ goal, setup, foundSetup, checks, protects }: Proposal): string {
  const entry = (key: string, value: string | object): string =>
    stringify({ [key]: value }, { lineWidth: 0 }).trimEnd();
  const indented = (text: string, mark = ""): string => text.replace(/^/gm, `  ${mark}`);
  const comment = (text: string): string => `# ${text.replace(/\s+/g, " ")}`;
  return `${[
    [
      "# What the agent is to do. `pawl run --goal` wins over it.",
      goal ? entry("goal", goal) : "# goal: Make the parser accept comments.",
    ],
    setup || foundSetup
      ? [
          "# Installs dependencies, with the network.",
          setup ? entry("setup", setup) : `# ${entry("setup", foundSetup ?? "")}   # the default here`,
        ]
      : [],
    [
      "# All of these have to pass, on a clean copy with no network.",
      "checks:",
      ...checks.map(({ name, run, leftOut, failing }) => {
        if (leftOut) return `${indented(entry(name, run), "# ")}   ${comment(leftOut)}`;
        if (!failing) return indented(entry(name, run));
        const withKnown = entry(name, { run, known: failing.names });
        if (failing.known) return indented(withKnown);
        const offer = "Some tests fail today. Unless making them pass is the goal, write this in place of that line:";
        return `${indented(entry(name, run))}\n${indented(`${offer}\n${withKnown}`, "# ")}`;
      }),
    ],
    [
      comment(`Protected, so that no agent can pass by changing them: ${protects.join(", ") || "this file"}.`),
      "# protect: [data/**]",
    ],
    ["# The run stops at the first of these.", "# limits: { dollars: 25, time: 8h, laps: 30 }"],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
