// Small projects with scripted agents, for the dashboard's screenshots and tests.
import { stringify } from "yaml";

/** An agent that reports tool calls and spend as a real one does. `body` is JavaScript. */
const agent = (body) => `import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
const { PAWL_LAP, PAWL_UNIT: unit, PAWL_ROLE: role, PAWL_NOTES: notes } = process.env;
const lap = Number(PAWL_LAP);
const tool = (name, input) => console.log(JSON.stringify({ type: "tool", name, input }));
const spend = (dollars) => console.log(JSON.stringify({ type: "usage", tokens: Math.round(dollars * 91000), dollars }));
const think = (ms) => new Promise((done) => setTimeout(done, ms * PACE));
const write = (path, text) => {
  tool("Edit", path);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
};
${body}`;

const IDEAS = [
  [812, "Cached the compiled token patterns"],
  [655, "Replaced the regex scanner with a table of character classes"],
  [731, "Tried a generator for tokens; the allocations cost more than they saved"],
  [548, "Reused one token object between calls"],
  [521, "Skipped whitespace in a tight loop"],
  [604, "Tried memoising whole subtrees"],
  [402, "Read from a Uint8Array instead of a string"],
  [466, "Tried unrolling the digit loop"],
  [351, "Interned short keys"],
  [338, "Sized arrays before filling them"],
  [389, "Tried a lookup table for escapes"],
  [244, "Parsed numbers without slicing"],
];

const parser = (cost, idea) => `// ${idea}.
export const COST = ${cost};

export function parse(text) {
  const tokens = scan(text);
  return build(tokens, { depth: 0, limit: ${1000 - cost} });
}
`;

const SPEED = {
  "src/parse.js": parser(940, "A first, plain version"),
  "release.sh": "echo released\n",
  "bench.sh": "sed -n 's/.*COST = \\([0-9]*\\).*/\\1/p' src/parse.js\n",
  "test.sh": 'echo "TAP version 13"; for n in $(seq 48); do echo "ok $n - parses case $n"; done; echo 1..48\n',
  "agent.mjs": agent(`const ideas = ${JSON.stringify(IDEAS)};
if (role === "reflector" || !lap) {
  spend(0.04);
  console.log("The gains came from allocating less: reusing tokens and reading bytes. Each attempt to add a cache was slower and was rolled back. Number parsing is the largest cost left.");
} else {
  const [cost, idea] = ideas[lap - 1];
  console.log("I will profile the parser first, and change one thing.");
  tool("Read", "src/parse.js");
  tool("Bash", "node --cpu-prof bench.js");
  await think(200 + ((lap * 137) % 400));
  write("src/parse.js", (${parser})(cost, idea));
  writeFileSync(notes + "/index.md", "# Parser notes\\n\\nThe scanner takes **most of the time**. Measure with \`sh bench.sh\`.\\n\\n- [What was tried](tried.md)\\n- Caches have not paid off so far.\\n");
  appendFileSync(notes + "/tried.md", (lap === 1 ? "# What was tried\\n\\n" : "") + "- " + idea + ": " + cost + " ms\\n");
  spend(0.21 + ((lap * 7) % 5) * 0.09);
  console.log(idea + ".");
}`),
};

const speed = (goal, more) => ({
  ...SPEED,
  "pawl.yaml": stringify({
    goal,
    agent: { command: "node agent.mjs" },
    checks: { tests: "sh test.sh", speed: { run: "sh bench.sh", score: "lower", target: 250 } },
    ...more,
  }),
});

const unit = (id, goal, needs = []) => [
  id,
  { goal, needs, scope: [`src/${id}.ts`], checks: { own: `grep -q ported src/${id}.ts` } },
];

const FASTER = "Make the JSON parser take under 250 ms on the benchmark";

const SCENES = {
  /** A scored loop with kept and rolled-back laps, notes and reflections. */
  scored: speed(FASTER, { reflect: 5 }),
  // biome-ignore lint/suspicious/noThenProperty: a key of pawl.yaml
  approval: speed(FASTER, { reflect: 5, then: "sh release.sh" }),
  units: {
    "agent.mjs": agent(`tool("Read", "lib/" + unit + ".js");
await think(500 + unit.length * 170);
write("src/" + unit + ".ts", unit === "sessions" ? "// The store's types do not fit.\\n" : "export const ported = true;\\n");
spend(0.12 + unit.length * 0.03);
console.log(unit === "sessions" ? "The session store's callbacks do not fit the new types." : "Ported " + unit + ".");`),
    "pawl.yaml": stringify({
      goal: "Port the HTTP server to TypeScript",
      agent: { command: "node agent.mjs" },
      parallel: 3,
      attempts: 2,
      units: Object.fromEntries([
        unit("utils", "Port the helpers"),
        unit("config", "Port the configuration loader"),
        unit("logger", "Port the logger"),
        unit("router", "Port the router", ["utils"]),
        unit("sessions", "Port the session store", ["utils", "config"]),
        unit("static", "Port the file server", ["router", "logger"]),
        unit("auth", "Port sign-in and sign-out", ["sessions", "router"]),
        unit("admin", "Port the admin pages", ["auth"]),
      ]),
    }),
  },
  /** A graph that retries, and then asks a person. */
  question: {
    "test.sh": 'grep -q idempotent src/retry.js || { echo "charge was sent twice after a timeout"; exit 1; }\n',
    "agent.mjs": agent(`await think(300);
const told = readFileSync(0, "utf8").includes("idempotency key");
if (role === "implementer") write("src/retry.js", told ? "// idempotent\\n" : "// attempt " + Date.now() + "\\n");
spend(role === "planner" ? 0.18 : 0.44);
console.log(role === "planner" ? "Wrap each call, and back off." : "Added retries with backoff.");`),
    "pawl.ts": `import { check, graph, role } from "pawl";
export default graph({
  goal: "Retry failed payments without charging twice",
  agent: { command: "node agent.mjs" },
  start: "plan",
  nodes: {
    plan: { agent: role({ name: "planner" }), next: "implement", onFail: "help" },
    implement: { agent: role({ name: "implementer" }), next: "test", onFail: "help" },
    test: { check: check({ name: "tests", run: "sh test.sh" }), next: "satisfied", onFail: [{ to: "implement", max: 2 }, "help"] },
    help: { ask: "A timeout leaves it unknown whether the charge went through. How should a retry tell?", next: [{ to: "implement", max: 2 }, "no_progress"], onFail: "blocked" },
  },
});`,
  },
  satisfied: {
    "test.sh": "test -e src/dates.js\n",
    "agent.mjs": agent(
      `write("src/dates.js", "export const zone = 'UTC';\\n"); spend(0.37); console.log("Dates are now UTC.");`,
    ),
    "pawl.yaml": stringify({
      goal: "Fix the date tests that fail after midnight",
      agent: { command: "node agent.mjs" },
      checks: { tests: "sh test.sh" },
    }),
  },
};

/** A scene's files. With a `pace` of 0 its agents take no time. */
export function scene(name, pace = 1) {
  return { ...SCENES[name], "agent.mjs": `const PACE = ${pace};\n${SCENES[name]["agent.mjs"]}` };
}
