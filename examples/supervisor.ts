// Works through a queue, with a child loop and a budget for each item. Keep it going with:
//   pawl schedule "*/15 * * * *" supervisor.ts --daily-dollars 20
// An item is two files: queue/NAME.md says what is wanted, and queue/NAME.sh exits 0 once it is there.
import { check, loop, role, workflow } from "pawl";

// One test for each item. A tick judges this first, so an empty queue costs nothing and a new item is a new failure.
const queue = check({
  name: "queue",
  run: `n=0; code=0
    for item in queue/*.sh; do
      [ -e "$item" ] || continue
      n=$((n + 1))
      if sh "$item" >&2; then echo "ok $n - $item"; else echo "not ok $n - $item"; code=1; fi
    done
    echo "1..$n"; exit $code`,
});
const worker = role({ name: "worker" });

export default workflow({ protect: ["queue/**"] }, async (run) => {
  let best = run.start;
  const { output } = await run.exec(
    `for item in queue/*.sh; do sh "$item" >/dev/null 2>&1 || echo "$item"; done`,
    best,
  );
  const open = [...output.matchAll(/^queue\/([\w.-]+)\.sh$/gm)].map(([, name = ""]) => name);

  for (const name of open) {
    const own = check({ name, run: `sh queue/${name}.sh` });
    const goal = `Do what queue/${name}.md asks.`;
    const item = await run.child((child) => loop(child, { goal, checks: [own], cycle: [worker] }), {
      name,
      start: best,
      limits: { dollars: 2, laps: 3 },
    });
    // An item that fails holds up no other, and one that breaks an earlier item is not kept.
    await run.check(queue, item.snapshot);
    if (item.stop === "satisfied" && (await run.keep(item.snapshot)).outcome === "kept") best = item.snapshot;
  }

  const verdict = await run.check(queue, best);
  if (verdict.status === "pass") return run.done(verdict);
  await run.stop("blocked", `still open: ${verdict.failing?.join(", ") ?? verdict.reason}`);
});
