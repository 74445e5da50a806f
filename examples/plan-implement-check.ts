// Plan, implement, check. A failed check is retried twice, and then a person is asked.
import { check, graph, role } from "pawl";

const planner = role({ name: "planner", brief: "Change nothing. Reply with a short plan." });
const implementer = role({ name: "implementer", brief: "Carry out the plan." });
const tests = check({ name: "tests", run: "npm test" });

export default graph({
  goal: "Make the tests pass.",
  start: "plan",
  nodes: {
    plan: { agent: planner, next: "implement", onFail: "help" },
    implement: { agent: implementer, next: "test", onFail: "help" },
    test: { check: tests, next: "satisfied", onFail: [{ to: "implement", max: 2 }, "help"] },
    help: {
      ask: "The tests still fail. What should the implementer try?",
      next: [{ to: "implement", max: 3 }, "no_progress"],
      onFail: "no_progress",
    },
  },
});
