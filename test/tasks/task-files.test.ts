import { describe, expect, test } from "vitest";
import { readTasks, tickTasks } from "../../src/tasks/formats.ts";
import { needsNoTest } from "../../src/tasks/title.ts";

const CHECKLIST = `## Low priority
- [ ] Polish the help
## High priority
- [x] Start the project
- [ ] Parse comments, see [the spec](spec.md)
  - [x] line comments
  - [ ] block comments
- [2026-01-05] a note with a date
- [a link](https://example.test)

\`\`\`md
- [ ] an example
\`\`\`
<!-- - [ ] dropped -->
`;

const HEADED = `### Task 1: Lexer
- [x] write the test
- [ ] make it pass

### Task 2: Parser
No steps here.
`;

const SPEC_KIT = `## Phase 1: Setup
- [X] T001 Create project structure
## Phase 3: User Story 1
### Tests for User Story 1
- [ ] T010 [P] [US1] Contract test in tests/test_user.py
### Implementation for User Story 1
- [ ] T011 [P] [US1] Create User in src/models.py
- [ ] T012 [US1] Add the service in src/service.py (depends on T010-T011)
## Phase 4: Polish
- [ ] T020 [P] Update docs/guide.md
`;

const stories = [
  { id: "US-2", title: "Second", priority: 2, passes: false, acceptanceCriteria: ["It works"], notes: "" },
  { id: "US-1", title: "First", description: "Do it.", priority: 1, passes: false },
  { id: "US-0", title: "Done", priority: 0, passes: true },
];
const PRD = `${JSON.stringify({ project: "Demo", userStories: stories }, null, 2)}\n`;

const KIRO = `- [x] 1. Store orders
  - [x] 1.1 Add the table
  - [ ]* 1.2 Write property tests
    - _Requirements: 1.1_
- [-] 2. Charge cards
- [x] 2.1 Add the client
- [ ] 2.2 Retry
- [ ]* 3. Add a chart
- [ ] 4. Refund
`;

const BOXED_HEADINGS = `- [ ] ### Task 1: Schema

Keep it small.

- [ ] users
- [x] orders

- [ ] ### Task 2: API
`;

const BULLETS = `Parser:
- Read comments
  - also nested ones
- ~~Read numbers~~

## Done
- Start the project
## Notes
- It is slow
`;

const subtasks = [
  { id: 1, title: "Table", status: "done" },
  { id: 2, title: "Index", details: "On the date.", status: "pending", dependencies: [1] },
];
const TASKMASTER_TASKS = [
  { id: 1, title: "Store", details: "In SQL.", status: "in-progress", priority: "low", dependencies: [], subtasks },
  { id: "2", title: "Show", status: "pending", priority: "high", dependencies: ["1.2", 3] },
  { id: 3, title: "Start", status: "done" },
  { id: 4, title: "Print", status: "deferred" },
];
const TASKMASTER = JSON.stringify(
  { master: { tasks: TASKMASTER_TASKS }, ui: { tasks: [{ id: 1, title: "Paint" }] } },
  null,
  2,
);

const link = (type, id) => ({ type, depends_on_id: id });
const BEADS = [
  { id: "b-1", title: "Payments", status: "open", issue_type: "epic", dependencies: [link("blocks", "b-3")] },
  { id: "b-1.1", title: "Charge", status: "in_progress", priority: 1, dependencies: [link("parent-child", "b-1")] },
  { id: "b-2", title: "Refund", design: "Once.", status: "open", priority: 0, dependencies: [link("blocks", "b-1")] },
  { id: "b-3", title: "Store", status: "open", dependencies: [link("blocks", "b-4"), link("related", "b-2")] },
  { id: "b-4", title: "Start", status: "closed" },
  { id: "b-5", title: "Deleted", status: "tombstone" },
]
  .map((issue) => `${JSON.stringify({ issue_type: "task", ...issue })}\n`)
  .join("");

const leftOutOf = (text, path = "tasks.md") =>
  readTasks(Buffer.from(text), path).leftOut.map(({ title, why }) => `${title} ${why}`);

function read(text: string | Buffer, path = "tasks.md") {
  const list = readTasks(Buffer.from(text), path);
  return "problem" in list
    ? list
    : list.tasks.map(({ ticks, ...task }) => ({ ...task, body: task.body.replace(/^\s*([-*+]|\d+\.) /gm, "") }));
}

test("a checklist is read in order of priority, with nested boxes as steps, and dates, links and code as no tasks", () => {
  expect(read(CHECKLIST)).toMatchObject([
    { id: "task-2", done: true },
    {
      id: "task-3",
      title: "Parse comments, see [the spec](spec.md)",
      body: "[x] line comments\n[ ] block comments",
      done: false,
    },
    { id: "task-1", title: "Polish the help" },
  ]);
});

test("under Task headings, boxes are steps", () => {
  expect(read(HEADED)).toMatchObject([
    { id: "task-1", title: "Lexer", done: false },
    { id: "task-2", body: "No steps here.", done: false },
  ]);
});

test("spec-kit gives ids, needs, the files of parallel tasks, and a group for tests that come first", () => {
  const group = "Phase 3: User Story 1";
  expect(read(SPEC_KIT)).toMatchObject([
    { id: "T001", done: true },
    { id: "T010", title: "Contract test in tests/test_user.py", red: true, group },
    { id: "T011", touches: ["src/models.py"], group },
    { id: "T012", needs: ["T010", "T011"], touches: ["**"], group },
    { id: "T020", touches: ["docs/guide.md"] },
  ]);
});

test("a spec-kit phase of tests that come first is judged with the phase after it", () => {
  const text =
    "## Phase 3.2: Tests First (TDD)\n- [ ] T004 [P] Contract test\n- [ ] T005 [P] Flow test\n" +
    "## Phase 3.3: Core\n- [ ] T008 Model\n## Phase 3.4: Polish\n- [ ] T009 Tidy\n";
  const tasks = read(text) as { red?: boolean; group?: string; touches?: string[] }[];
  expect(tasks.map(({ red, group, touches }) => [red, group, touches])).toEqual([
    [true, "Phase 3.3: Core", ["T004"]],
    [true, "Phase 3.3: Core", ["T005"]],
    [undefined, "Phase 3.3: Core", ["**"]],
    [undefined, undefined, ["**"]],
  ]);
});

test("code that was pasted under an item's fence, with no indent, is still code", () => {
  const pasted = "- [ ] one\n  ```\n- [ ] code\n  ```\n- [ ] two\n";
  expect(read(pasted).map(({ title }) => title)).toEqual(["one", "two"]);
});

test("the marks of a comment hide no task when they are in code", () => {
  const text =
    "- [ ] Lex `<!--`\n- [ ] b <!-- why -->\n```\n<!--\n```\n- [ ] Lex `-->`\n<!-- old:\n- [ ] gone\n```\n-->\n- [ ] d\n";
  expect(read(text)).toMatchObject(["Lex `<!--`", "b", "Lex `-->`", "d"].map((title) => ({ title })));
});

test("a story's criteria reach its brief when they are objects", () => {
  const story = { title: "A", acceptanceCriteria: [{ text: "It works" }] };
  expect(read(JSON.stringify({ userStories: [story] }))).toMatchObject([{ body: expect.stringContaining("It works") }]);
});

test("prd.json is read lowest priority first", () => {
  expect(read(PRD, "prd.json")).toMatchObject([
    { id: "US-0", done: true },
    { id: "US-1", body: "Do it." },
    { id: "US-2", body: "Acceptance criteria:\nIt works" },
  ]);
});

test("Kiro's optional tasks are left out, one in progress is open, and 2.1 is a step of 2", () => {
  expect(read(KIRO)).toMatchObject([
    { id: "task-1", done: true, body: "[x] 1.1 Add the table" },
    { id: "task-2", title: "2. Charge cards", done: false, body: "[x] 2.1 Add the client\n[ ] 2.2 Retry" },
    { id: "task-6", title: "4. Refund" },
  ]);
  expect(leftOutOf(KIRO)).toEqual(["1.2 Write property tests is optional", "3. Add a chart is optional"]);
});

test("a heading in a box is one task, with all that stands under it", () => {
  expect(read(BOXED_HEADINGS)).toMatchObject([
    { id: "task-1", title: "Schema", body: "Keep it small.\n[ ] users\n[x] orders" },
    { id: "task-2", title: "API", done: false },
  ]);
});

test.each([
  ["a longer fence", "````md\n```sh\nls\n```\n### Task 9: Quoted\n````"],
  ["a fence of the same length", "```markdown\n```sh\nls\n```\n### Task 9: Quoted\n```"],
])("the steps after a page quoted in %s are still the task's", (_, quoted) => {
  const tasks = read(`### Task 1: A\n- [x] one\n${quoted}\n- [ ] two\n### Task 2: B\n`);
  expect(tasks).toMatchObject([{ done: false, body: expect.stringContaining("two") }, { title: "B" }]);
});

test.each([
  "## Success criteria",
  "## ✅ 4. Definition of Done",
  "**Acceptance criteria:**",
  "## Future work",
  "## Blocked: waiting for legal",
  "## Phase 9 (Future)",
  "## Success Criteria: MVP",
])("a box under %s is no task, in any format", (caption) => {
  for (const plan of [CHECKLIST, HEADED, SPEC_KIT, BOXED_HEADINGS]) {
    const text = `${plan}\n## The end\n\n${caption}\n- [ ] It is fast\n- [?] It is small\n`;
    expect(read(text)).toEqual(read(plan));
    expect(leftOutOf(text)).toContainEqual(expect.stringMatching(/^It is fast is .*under "/));
  }
});

test.each(["Blocked users", "Futures trading", "Add success metrics"])("a box under %s is a task", (heading) => {
  expect(read(`## ${heading}\n- [ ] One\n`)).toMatchObject([{ title: "One", section: [heading] }]);
});

test("a task whose only boxes are ticked criteria is listed as left out", () => {
  const plan = "### Task 1: A\nBuild it.\n\n**Acceptance criteria:**\n- [x] It is fast\n\n### Task 2: B\n- [x] one\n";
  expect(leftOutOf(plan)).toEqual(["A says that it is done"]);
});

test("spec-kit reads the same with ticked prose and a checkpoint's boxes", () => {
  const noisy = SPEC_KIT.replace(
    "## Phase 4",
    "\n**Checkpoint**: it works\n- ✅ Users exist\n- [ ] Tests pass\n\n## Phase 4",
  );
  expect(read(noisy)).toEqual(read(SPEC_KIT));
});

test("with no boxes, the tasks are headings that are numbered as such, or else bullets", () => {
  const plan = "## Success criteria\n- [ ] fast\n### Task 1: Lex ✅\n### Task 2: Parse\n- by hand\n";
  expect(read(plan)).toMatchObject([{ done: true }, { title: "Parse", body: "by hand", done: false, section: [] }]);
  expect(read("## Phase 1: Core\n### Step 1: Lex\n## Phase 2: UI\n### Step 1: Draw\n")).toMatchObject([
    { id: "task-1.1", section: ["Phase 1: Core"] },
    { id: "task-2.1", title: "Draw" },
  ]);
  expect(read(BULLETS, "TODO.md")).toMatchObject([
    { title: "Read comments", body: "also nested ones", section: ["Parser"], done: false },
    { done: true },
    { title: "Start the project", done: true },
  ]);
});

test("a task is done by its wording only where that is a mark, and then it is listed", () => {
  const [open, done] = [
    ["Mark it as DONE", "Show a ✓ beside it", "DONE items are grey"],
    ["Lex - done", "Parse (COMPLETED - May)"],
  ];
  const titles = [...open, ...done];
  for (const text of [titles.map((title) => `- ${title}\n`), titles.map((title, at) => `## Task ${at}: ${title}\n`)]) {
    expect(read(text.join("")).map((task) => task.done)).toEqual([false, false, false, true, true]);
    expect(leftOutOf(text.join(""))).toEqual(done.map((title) => `${title} says that it is done`));
  }
});

test("boxes that only check the work do not hide the phases that describe it", () => {
  const text =
    "## Phase 1: Lex\nWrite it.\n\n**Tests:**\n- [ ] It lexes\n## Phase 2: Parse\n**Status**: Blocked\n## Release checklist\n- [ ] It is tagged\n";
  expect(read(text)).toMatchObject([{ title: "Lex", body: expect.stringContaining("It lexes") }]);
  expect(leftOutOf(text)).toEqual(["Parse has the status Blocked", expect.stringContaining("is a criterion")]);
});

test("Taskmaster's tasks come by priority, with their needs and open subtasks, with or without tags", () => {
  const tasks = [
    { id: "task-2", needs: ["task-1", "task-3"] },
    { id: "task-3", done: true },
    { id: "task-1", done: false, body: "In SQL.\n[x] Table\n[ ] Index\n  On the date." },
  ];
  expect(read(JSON.stringify({ tasks: TASKMASTER_TASKS }), "tasks.json")).toMatchObject(tasks);
  expect(read(TASKMASTER, "tasks.json")).toMatchObject([...tasks, { id: "ui-1", tag: "ui" }]);
  expect(leftOutOf(TASKMASTER)).toEqual(["Print is deferred"]);
  expect(`${tickTasks(Buffer.from(TASKMASTER), "tasks.json", ["task-1"])}`).toBe(
    TASKMASTER.replace("in-progress", "done").replace("pending", "done"),
  );
});

test("in beads, an epic stands for its children, which wait for what blocks it", () => {
  expect(read(BEADS, "issues.jsonl")).toMatchObject([
    { id: "b-2", needs: ["b-1.1"], body: "Design: Once." },
    { id: "b-1.1", needs: ["b-3"], section: ["Payments"] },
    { id: "b-3", needs: [] },
    { id: "b-4", done: true },
  ]);
  const [before, after] = [BEADS, `${tickTasks(Buffer.from(BEADS), "issues.jsonl", ["b-2"])}`].map((text) =>
    text.split("\n"),
  );
  const now = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(JSON.parse(after[2])).toEqual({ ...JSON.parse(before[2]), status: "closed", closed_at: now, updated_at: now });
  expect(after.toSpliced(2, 1)).toEqual(before.toSpliced(2, 1));
});

describe.for([
  ["Kiro", "tasks.md", KIRO],
  ["headings in boxes", "plan.md", BOXED_HEADINGS],
  ["bullets", "TODO.md", BULLETS],
  ["Taskmaster", "tasks.json", TASKMASTER],
  ["beads", "issues.jsonl", BEADS],
  ["a checklist", "tasks.md", CHECKLIST],
  ["headings", "plan.md", HEADED],
  ["spec-kit", "tasks.md", SPEC_KIT],
  ["prd.json", "prd.json", PRD],
])("%s", ([, path, clean]) => {
  const crlf = clean.replaceAll("\n", "\r\n");
  const markdown = ["*", "+", "1."].map(
    (bullet) => [`${bullet} as the bullet`, Buffer.from(clean.replace(/^( *)- /gm, `$1${bullet} `))] as const,
  );
  const variants = [
    ["a BOM", Buffer.from(`\uFEFF${clean}`)],
    ["CR", Buffer.from(clean.replaceAll("\n", "\r"))],
    ["CRLF", Buffer.from(crlf)],
    ["UTF-16", Buffer.from(`\uFEFF${crlf}`, "utf16le")],
    ["tabs", Buffer.from(clean.replace(/^( {2})+/gm, (spaces) => "\t".repeat(spaces.length / 2)))],
    ...(path.endsWith(".md")
      ? [
          ...markdown,
          ["a title above", Buffer.from(`---\nname: plan\n---\n# My plan\n\nSome words.\n\n${clean}`)] as const,
        ]
      : []),
  ] as const;

  test.for(variants)("with %s gives the same tasks, and is ticked one task at a time", ([, bytes]) => {
    expect(read(bytes, path)).toEqual(read(clean, path));
    let file: Buffer = bytes;
    const ids = (done: boolean) =>
      (read(file, path) as { id: string; done: boolean }[]).filter((task) => task.done === done).map(({ id }) => id);
    for (const id of ids(false)) {
      const others = ids(false).filter((other) => other !== id);
      file = tickTasks(file, path, [id]);
      expect(ids(false)).toEqual(others);
    }
    expect([ids(false), file.subarray(0, 3)]).toEqual([[], bytes.subarray(0, 3)]);
  });
});

test("ticking changes no other byte", () => {
  expect(`${tickTasks(Buffer.from(CHECKLIST), "tasks.md", ["task-3"])}`).toBe(
    CHECKLIST.replace("[ ] Parse", "[x] Parse").replace("[ ] block", "[x] block"),
  );
  expect(`${tickTasks(Buffer.from(PRD), "prd.json", ["US-2"])}`).toBe(PRD.replace("false", "true"));
});

test.for([
  ["- [ ] one\n- [-] two\n", 2, "whether [-] is done"],
  ["- [ ] one\n- [ x] two\n", 2, "is done"],
  ["- [x] one\n  - [ ] step\n", 1, "a step under it is not"],
  ["- [ ] one\n```\n- [ ] two\n", 2, "never closed"],
  ["- [ ] stray\n### Task 1: A\n", 1, "under no task's heading"],
  ["## Design\n\nWe weighed these.\n\n- a queue\n- a cache\n", 3, "cannot tell which are tasks"],
  ["## Phase 1\n- [ ] Lex\n## Phase 2\nParse it.\n", 3, "this phase has no task"],
  ["## Phase 1\n### Task 1: Lex\n## Phase 2\nParse it.\n", 3, "this phase has no task"],
  ["## Future work\n- [ ] Fly\n", undefined, '"Fly" is under "Future work"'],
  ['{"tasks": [\n{"id": 1, "title": "A",\n"status": "maybe"}]}', 3, 'no status "maybe"'],
  ['{"id":"a","title":"A","issue_type":"task"}\n{"id":"b"\n', 2, "not valid JSON"],
  ["- [ ] T001 one\n- [ ] two\n", 2, "has none"],
  ["- [ ] T001 one\n- [ ] T001 two\n", 2, "two tasks named T001"],
  ["- [ ] one\n| [ ] | two |\n", 2, "is not a task"],
  ["- [ ] one\n- **[ ]** two\n", 2, "is not a task"],
  ["- [ ] one\n- [ ](urgent) two\n", 2, "is not a task"],
  ["- [ ] one\n- [ ][P] two\n", 2, "is not a task"],
  ["- [ ] one\n- \\[ \\] two\n", 2, "is not a task"],
  ["- [ ] one\n- [TODO] two\n", 2, "is not a task"],
  ["- [ ] one\n\n☐ two\n", 3, "is not a task"],
  ["### Task 1: A\n### Task 2 B\n", 2, "whether this heading is a task"],
  ["- [x] T001 one\n  - [ ] step\n", 1, "a step under it is not"],
  ["- [ ]\n", 1, "no text"],
  ["Just words.\n", undefined, "no tasks here"],
  ['{"userStories": [\n{"id": "a", "title": "A", "passes": "no"}]}', 2, "true or false"],
  ['{"stories": []}', undefined, '"userStories"'],
] as const)("%j is refused, and not guessed at", ([text, line, problem]) => {
  expect(read(text)).toEqual({ line, problem: expect.stringContaining(problem) });
});

test.each([
  "",
  "1.2 ",
  "3) ",
  "(a) ",
  "iv. ",
  "2.1.3. ",
  "T012 [P] [US1] ",
  "Task 3: ",
  "US-4 - ",
  "**1.2** ",
  "#7 ",
  "1.2\u00a0",
])("%j before a title does not change whether the task has to bring tests", (before) => {
  const titles = ["Add tests for the parser", "Add\u00a0tests to it", "Rename lex", "Add a parser", "Parse 2 docs"];
  expect(titles.map((title) => needsNoTest(before + title))).toEqual([true, true, true, false, false]);
});
