import { simulate } from "../../src/testing.ts";
import { type Unit, units, workflow } from "../../src/workflows/index.ts";

/**
 * Chains of tasks, a character each: c passes, f fails once, 2 and 3 need a resource that is pending until that
 * poll, a needs an answer that comes, M a resource that is missing, and U an answer that is declined.
 * Every three chains end in one more task that needs them all.
 */
export function graphOf(chains: string[]): Record<string, { kind: string; needs: string[] }> {
  const tasks = chains.flatMap((chain, c) =>
    [...chain].map((kind, t) => [`c${c}t${t}`, { kind, needs: t > 0 ? [`c${c}t${t - 1}`] : [] }]),
  );
  const ends = chains.map((chain, c) => `c${c}t${chain.length - 1}`);
  const joins = Array.from({ length: Math.max(1, Math.floor(chains.length / 3)) }, (_, i) => [
    `join${i}`,
    { kind: "c", needs: ends.slice(3 * i, 3 * i + 3) },
  ]);
  return Object.fromEntries([...tasks, ...joins]);
}

/** Each task's root causes, worked out with no scheduler. A task with none can finish. */
export function rootsOf(chains: string[]): Record<string, string[]> {
  const graph = graphOf(chains);
  const roots = (id: string): string[] => {
    const above = graph[id].needs.flatMap(roots);
    return above.length === 0 && "MU".includes(graph[id].kind) ? [id] : above.sort();
  };
  return Object.fromEntries(Object.keys(graph).map((id) => [id, roots(id)]));
}

export function unitsOf(chains: string[], probe: (id: string, kind: string) => string): Record<string, Unit> {
  const unit = ([id, { kind, needs }]) => ({
    goal: `Write ${id}.`,
    needs,
    checks: { own: `grep -q ok ${id}` },
    ...("23M".includes(kind) && { requires: { resource: probe(id, kind) } }),
    ...("aU".includes(kind) && { ask: kind === "a" ? "Answer this?" : "Decline this?" }),
  });
  return Object.fromEntries(Object.entries(graphOf(chains)).map((task) => [task[0], unit(task)]));
}

/** Runs the real `units()` on scripted agents, checks, probes and people. */
export function simulateChains(chains: string[], sessions: number) {
  const graph = graphOf(chains);
  const each = (entry: (id: string, kind: string) => [string, unknown]) =>
    Object.fromEntries(Object.entries(graph).map(([id, { kind }]) => entry(id, kind))) as never;
  const polls = (kind: string) =>
    (kind === "M" ? [1] : [...Array(Number(kind) - 1 || 0).fill(75), 0]).map((exitCode) => ({ exitCode }));
  return simulate(
    workflow({ limits: { sessions } }, (run) => units(run, { units: unitsOf(chains, (id) => `probe ${id}`) })),
    {
      agents: {
        builder: ({ unit: { id, attempt } }) => ({
          write: { [id]: graph[id].kind === "f" && attempt === 1 ? "no" : "ok" },
        }),
      },
      checks: each((id) => [`${id}/own`, (files) => files[id] === "ok"]),
      commands: each((id, kind) => [`probe ${id}`, polls(kind)]),
      person: ({ text }) => (text.includes("Answer") ? { answer: "yes" } : { reject: "no" }),
    },
  );
}
