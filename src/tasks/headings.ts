/** Plans whose tasks are headings, such as `### Task 3: Schema`, each with all that stands under it. */
import {
  isForChecking,
  listOf,
  NEAR_HEADING,
  type PlanLine,
  refuseUnreadPhases,
  saysDone,
  stepsOf,
  takeForCriterion,
} from "./plan.ts";
import { type LeftOut, type Task, type TaskList, Unclear } from "./task.ts";

/** It matches a task's heading, and captures its number, if any, and its title. */
type Pattern = (line: PlanLine) => RegExpMatchArray | null | undefined;

const NUMBER = String.raw`(\d+(?:\.\d+)*[a-z]?)`;
const named = (word: string): Pattern => {
  const pattern = new RegExp(String.raw`^\W*${word}\s*${NUMBER}\**\s*(?:[:)–—-]|\.(?!\d))\**\s*(.*)$`, "i");
  return ({ heading }) => heading?.text.match(pattern);
};
const TASK = named("Task");
const BOXED: Pattern = (line) => line.box && (TASK(line) ?? line.heading?.text.match(/^()(.*)$/));
const NUMBERED: Pattern = ({ heading, section }) =>
  /\b(tasks|steps)\b|^\W*(phase|stage)\b/i.test(section.at(-2) ?? "")
    ? heading?.text.match(new RegExp(String.raw`^${NUMBER}[.):]?\s+(.*)$`))
    : undefined;
/** These are tasks only in a plan that has no box. The finest come first. */
const WITHOUT_BOXES = [named("Step"), NUMBERED, named("Stage"), named("Phase"), named("M(?:ilestone)?")];

const STATUS = /^\W*status[*_:\s]+(.*)/i;
const FINISHED = /^\W*(done|completed?|finished)\b(?!\s*\|)|^[✅✔✓]/iu;
const PUT_OFF = /^\W*(blocked|deferred|cancell?ed|on hold)\b/i;
/** pawl's own tick, for a task that has no box. */
const TICK = "- [x] Done";

/** It is undefined if the plan's tasks are not headings. In a file that `isToDo`, phases only group its bullets. */
export function readHeadings(lines: PlanLine[], isToDo: boolean): TaskList | undefined {
  const hasBoxes = lines.some((line) => line.box && !line.aside && line.text !== TICK && !isForChecking(line));
  const isTask = [BOXED, TASK, ...(hasBoxes || isToDo ? [] : WITHOUT_BOXES)].find((pattern) =>
    lines.some((line) => !line.aside && pattern(line)),
  );
  if (!isTask) return undefined;
  const pattern: Pattern = isTask === BOXED ? (line) => BOXED(line) ?? TASK(line) : isTask;
  const odd = lines.find(
    (line) => line.heading && !line.aside && NEAR_HEADING.test(line.heading.text) && !pattern(line),
  );
  if (odd)
    throw new Unclear(
      "pawl cannot tell whether this heading is a task. Write it as `Task N: title`, or reword it",
      odd.start,
    );

  const [tasks, leftOut, read]: [Task[], LeftOut[], Set<PlanLine>] = [[], [], new Set()];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as PlanLine;
    const [, number, title] = (line.aside || line.box?.isOptional ? undefined : pattern(line)) ?? [];
    if (!line.heading || title === undefined) {
      if (line.box && !line.box.done && !line.box.isOptional && !line.aside && !takeForCriterion(lines, index))
        throw new Unclear(
          "this box is under no task's heading, so it would never be done. Move it under one, or take it out",
          line.start,
        );
      continue;
    }
    const { level } = line.heading;
    const end = lines.findIndex(
      (next, at) => at > index && next.heading && (next.heading.level <= level || pattern(next)),
    );
    const under = lines.slice(index + 1, end < 0 ? undefined : end);
    const [id, status] = [`task-${number || tasks.length + 1}`, statusIn(under)];
    const { isSaidDone, ...task } = taskOf(line, under, lineEnding(lines, index));
    if (isSaidDone) leftOut.push({ title, why: "says that it is done" });
    if (PUT_OFF.test(status) && !task.done) leftOut.push({ title, why: `has the status ${status}` });
    else tasks.push({ ...task, id, title: title.replace(/^([^*]*)\*\*\s*$/, "$1") });
    for (const one of [line, ...under]) read.add(one);
    index += under.length;
  }
  refuseUnreadPhases(lines, tasks, (line) => read.has(line));
  return listOf(lines, withOwnIds(tasks), { leftOut });
}

function statusIn(under: PlanLine[]): string {
  return under.flatMap(({ text, code }) => (code ? [] : (STATUS.exec(text)?.[1] ?? [])))[0] ?? "";
}

function taskOf(
  line: PlanLine,
  under: PlanLine[],
  newline: string,
): Omit<Task, "id" | "title"> & { isSaidDone?: boolean } {
  // Ticked criteria may only mean that they were agreed on, so a task that has no other box is listed as left out.
  const boxes = [line, ...under].filter(({ box }) => box);
  const hasOnlyCriteria = boxes.every(({ aside }) => aside?.kind === "criteria");
  const { body, ticks } = stepsOf(line, under);
  const common = { body, needs: [], section: line.section.slice(0, -1) };
  if (line.box || under.some(({ box, aside }) => box && !box.isOptional && !aside))
    return { ...common, done: ticks.length === 0, isSaidDone: ticks.length === 0 && hasOnlyCriteria, ticks };
  const end = line.start + line.text.length;
  const done = saysDone(line.heading?.text ?? "") || FINISHED.test(statusIn(under));
  return { ...common, done, isSaidDone: done, ticks: [{ start: end, end, text: newline + TICK }] };
}

/** Many plans count their tasks from 1 again in each phase. Two of one number under the same heading are a mistake. */
function withOwnIds(tasks: Task[]): Task[] {
  const sections = [...new Set(tasks.map(({ section }) => `${section}`))];
  if (new Set(tasks.map(({ id }) => id)).size === tasks.length || sections.length === 1) return tasks;
  return tasks.map((task) => ({ ...task, id: task.id.replace("-", `-${sections.indexOf(`${task.section}`) + 1}.`) }));
}

function lineEnding(lines: PlanLine[], index: number): string {
  const [line, next] = [lines[index], lines[index + 1]];
  return line && next && next.start - line.start - line.text.length === 2 ? "\r\n" : "\n";
}
