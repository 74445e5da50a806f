import * as z from "zod/mini";
import { oneLine, type StandardSchema, section, sections } from "../../sdk/index.ts";
import type { Board } from "./board.ts";
import type { Job } from "./jobs.ts";
import { describeConstraints } from "./unit-brief.ts";

const MOST_UNITS_SHOWN = 12;
const MOST_AT_ONCE = 5;

const TASK =
  "These units were accepted, some after being corrected. Distil what later units of this project should know from the " +
  `start: at most ${MOST_AT_ONCE} constraints that are general, new, and borne out by what is below. None is a good answer.`;

/** If a unit had to be corrected, the learner runs at once, so that units which have not started get the lesson. */
export async function learn(board: Board, { units }: Job): Promise<void> {
  if (!board.plan.learner) return;
  const { state } = board;
  const worked = units.filter(({ id, run }) => !run && board.statusOfUnit(id).attempts > 0).map(({ id }) => id);
  state.unlearned = [...state.unlearned, ...worked].slice(-MOST_UNITS_SHOWN);
  if (worked.some((id) => board.detailsOf(id).corrections)) await distil(board);
}

/** Only accepted work teaches: a unit that failed shows nothing about what would have worked. */
export async function distil(board: Board): Promise<void> {
  const { run, plan, state } = board;
  if (!plan.learner || state.outOfBudget || state.unlearned.length === 0) return;
  const ids = state.unlearned.splice(0);
  const accounts = ids.map((id) => {
    const { from, to } = board.statusOfUnit(id).change ?? {};
    const corrections = (board.detailsOf(id).corrections ?? []).map(
      ({ reason, evidence = "" }) => `- ${oneLine(`${reason} ${evidence}`, 500)}`,
    );
    const diff = `Accepted: \`git diff ${from?.commit.slice(0, 12)} ${to?.commit.slice(0, 12)}\``;
    return [`## ${id}`, oneLine(board.units.get(id)?.goal ?? "", 300), ...corrections, diff].join("\n");
  });
  const context = sections(describeConstraints(state.constraints), section("Your task", sections(TASK, ...accounts)));
  const { output } = await run.agent(plan.learner, state.tip, { context, output: lessonSchema(ids), optional: true });
  const lessons = (output?.constraints ?? [])
    .slice(0, MOST_AT_ONCE)
    .map(
      ({ constraint, unit, evidence }) =>
        `${oneLine(constraint, 240)} (learned from ${unit}: ${oneLine(evidence, 200)})`,
    );
  if (lessons.length > 0) state.constraints = await run.constraints(lessons);
}

function lessonSchema(
  ids: string[],
): StandardSchema<{ constraints: Record<"constraint" | "unit" | "evidence", string>[] }> {
  const error = `each of "constraints" needs a constraint, its evidence, and a unit out of ${ids.join(", ")}`;
  const text = z.string(error).check(z.regex(/\S/, error));
  const lesson = z.object({ constraint: text, unit: z.enum(ids, error), evidence: text }, error);
  return z.toJSONSchema(z.object({ constraints: z.array(lesson, error) }, error), { io: "input" });
}
