import { expect, onTestFinished, test, vi } from "vitest";
import { Journal } from "../../src/journal/journal.ts";
import { project } from "../support/project.ts";

const statements = vi.hoisted(() => []);

// The real SQLite, with a record of what it is told.
vi.mock("@photostructure/sqlite", async (original) => {
  const sqlite = await original();
  function DatabaseSync(path) {
    const database = new sqlite.DatabaseSync(path);
    const exec = database.exec.bind(database);
    return Object.defineProperty(database, "exec", { value: (sql) => statements.push(sql) && exec(sql) });
  }
  return { ...sqlite, DatabaseSync };
});

test.each([
  [[{ type: "began" }], "NORMAL FULL"],
  [[{ type: "usage", spend: {} }], "NORMAL FULL"],
  [[{ type: "usage", spend: { dollars: 1 } }], ""],
  [[{ type: "began" }, { type: "result" }], ""],
])("only what costs nothing to repeat is left unflushed: %j", (events, modes) => {
  const journal = Journal.create(project(null).outside, { type: "started" });
  onTestFinished(() => journal.close());
  statements.length = 0;
  journal.append(events);
  expect(statements.flatMap((sql) => /synchronous = (\w+)/.exec(sql)?.[1] ?? []).join(" ")).toBe(modes);
});
