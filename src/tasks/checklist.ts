import { type Line, linesOf, linesUnder, textOf, ticksOf, ticksOfTask, titleOf } from "./markdown.ts";
import { type Task, type TaskFormat, Unclear } from "./task.ts";

const TASK_HEADING = /^\**Task\s+(\d+(?:\.\d+)*[a-z]?)\**\s*(?:[:)–—-]|\.(?!\d))\**\s*(.*)$/i;
const NEAR_HEADING = /^\W*Task\s*#?\d/i;
const PRIORITIES = [
  /\b(critical|urgent|blocker|p0)\b/i,
  /\b(high|p1)\b/i,
  /\b(medium|normal|p2)\b/i,
  /\b(low|p3|optional|nice to have)\b/i,
];
const UNRANKED = 2;

/** Each top-level box is a task, with the boxes under it as its steps. Under `### Task N:` headings, each heading is. */
export const checklist: TaskFormat = {
  matches: () => true,
  read(text) {
    const lines = linesOf(text);
    const byHeading = lines.some(({ heading }) => heading && TASK_HEADING.test(heading.text));
    return { title: titleOf(lines), tasks: byHeading ? headed(lines) : boxed(lines) };
  },
};

function boxed(lines: Line[]): Task[] {
  const ranked: { task: Task; rank: number }[] = [];
  // The rank of the heading in force at each level.
  const ranks: number[] = Array(7).fill(-1);
  for (let index = 0; index < lines.length; index++) {
    const { heading, box } = lines[index] as Line;
    if (heading) ranks.fill(-1, heading.level).splice(heading.level, 1, rankOf(heading.text));
    if (!box) continue;
    const under = linesUnder(lines, index);
    const ticks = ticksOfTask(lines[index] as Line, under);
    const task = {
      id: `task-${ranked.length + 1}`,
      title: box.text,
      body: textOf(under),
      done: box.done,
      needs: [],
      ticks,
    };
    ranked.push({ task, rank: ranks.findLast((rank) => rank >= 0) ?? UNRANKED });
    index += under.length;
  }
  return ranked.sort((a, b) => a.rank - b.rank).map(({ task }) => task);
}

/** Only a heading that is about priority counts: "Low-level API" is not. */
function rankOf(heading: string): number {
  const about = /priority|^\W*(\w+|nice to have)\W*$|\bp[0-3]\b/i.test(heading);
  return about ? PRIORITIES.findIndex((words) => words.test(heading)) : -1;
}

function headed(lines: Line[]): Task[] {
  const odd = lines.find(
    ({ heading }) => heading && NEAR_HEADING.test(heading.text) && !TASK_HEADING.test(heading.text),
  );
  if (odd)
    throw new Unclear(
      "pawl cannot tell whether this heading is a task. Write it as `Task N: title`, or reword it",
      odd.start,
    );
  const tasks: Task[] = [];
  for (let index = 0; index < lines.length; index++) {
    const { heading, box, start, text } = lines[index] as Line;
    if (box && !box.done)
      throw new Unclear(
        "this box is under no `Task N:` heading, so it would never be done. Move it under one, or take it out",
        start,
      );
    const [, number, title = ""] = heading?.text.match(TASK_HEADING) ?? [];
    if (!heading || !number) continue;
    const after = lines.slice(index + 1);
    const end = after.findIndex(
      (line) => line.heading && (line.heading.level <= heading.level || TASK_HEADING.test(line.heading.text)),
    );
    const under = end < 0 ? after : after.slice(0, end);
    // A task with no steps has no box, so it is given one.
    const own = { start: start + text.length, end: start + text.length, text: `${lineEnding(lines, index)}- [x] Done` };
    const hasSteps = under.some((line) => line.box);
    const ticks = hasSteps ? ticksOf(under) : [own];
    tasks.push({ id: `task-${number}`, title, body: textOf(under), done: ticks.length === 0, needs: [], ticks });
    index += under.length;
  }
  return tasks;
}

function lineEnding(lines: Line[], index: number): string {
  const [line, next] = [lines[index], lines[index + 1]];
  return line && next && next.start - line.start - line.text.length === 2 ? "\r\n" : "\n";
}
