/** What a step is called on a page, and so what a search finds it by. */

const STEP_TITLES: Record<string, string> = {
  keep: "ratchet",
  exec: "command",
  act: "approved command",
  putBack: "put back",
  testsOf: "find the tests",
  prove: "proof",
  done: "finish",
};

export function titleOfStep({ kind, name }: { kind: string; name?: string }): string {
  if (kind === "session") return name ?? kind;
  return name ? `${kind} ${name}` : (STEP_TITLES[kind] ?? kind);
}
