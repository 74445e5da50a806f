import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { writeWhole } from "../git/files.ts";
import { UsageError } from "../sandbox/usage-error.ts";
import type { Entry, Event, EventOf, Message, Posted, Started } from "./events.ts";

/** The version of the stored format. */
const FORMAT = 1;

const MOVED = "moved.json";
const END = Number.MAX_SAFE_INTEGER;

const SCHEMA = `
  CREATE TABLE events (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, type TEXT NOT NULL, key TEXT, data TEXT NOT NULL);
  CREATE INDEX events_by_key ON events (type, key);
  CREATE TRIGGER never_changed BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TRIGGER never_removed BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TABLE inbox (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, once TEXT UNIQUE, data TEXT NOT NULL, read INTEGER NOT NULL DEFAULT 0);
  PRAGMA user_version = ${FORMAT};
`;

type Database = InstanceType<typeof DatabaseSync>;
type Statement = ReturnType<Database["prepare"]>;
type Row = { seq: number; time: number; data: string };

/** Events of some types that lie between two numbers, both left out. `containing` is looked for in their JSON. */
export interface Selection<Type> {
  types?: readonly Type[];
  /** Needs `types` beside it. */
  key?: string;
  containing?: string;
  /** Leaves out the `usage` events that cost nothing, of which there is one for each tool call. */
  paid?: boolean;
  after?: number;
  before?: number;
  newestFirst?: boolean;
}

/** A run's events, append-only with one writer, and its inbox, to which anyone may post. */
export class Journal {
  readonly #dir: string;
  readonly #db: Database;
  readonly #statements = new Map<string, Statement>();
  #last = 0;

  private constructor(dir: string) {
    this.#dir = dir;
    this.#db = new DatabaseSync(join(dir, "journal.db"));
    try {
      // A short write-ahead log is reused in place, which flushes a third faster than a file that grows.
      this.#db.exec("PRAGMA busy_timeout = 10000; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 100");
    } catch (error) {
      this.#db.close();
      const { message } = error as Error;
      if (!/not a database|malformed/.test(message)) throw error;
      throw new UsageError(
        `the journal in ${dir} is damaged (${message}). The branch is unharmed: restore or delete that folder.`,
      );
    }
  }

  static create(dir: string, started: Started, time = Date.now()): Journal {
    const journal = new Journal(dir);
    journal.#db.exec("PRAGMA journal_mode = WAL");
    journal.#transaction(() => {
      journal.#db.exec(SCHEMA);
      journal.#put(started, 1, time);
    });
    journal.#last = 1;
    return journal;
  }

  static open(dir: string): Journal {
    const journal = new Journal(dir);
    const { user_version: format } = journal.#db.prepare("PRAGMA user_version").get() as { user_version: number };
    if (format === FORMAT) return journal;
    journal.close();
    if (format === 0) throw new UsageError(`the run in ${dir} never started. Delete that folder, and start it again.`);
    throw new UsageError(
      `the run in ${dir} was stored by a newer pawl (format ${format}; this one reads ${FORMAT}). Upgrade pawl.`,
    );
  }

  get started(): Entry<Started> {
    const started = this.latest("started") as Entry<Started>;
    const moved = join(this.#dir, MOVED);
    if (existsSync(moved)) Object.assign(started.origin, JSON.parse(readFileSync(moved, "utf8")));
    const { included, secretFiles, includedVersion } = this.latest("included") ?? {};
    if (included) Object.assign(started.origin, { included, secretFiles, includedVersion });
    return started;
  }

  /** Notes where a run's project is now. The journal itself is never changed. */
  static relocate(dir: string, place: Pick<Started["origin"], "root" | "commonDir" | "file">): void {
    writeWhole(join(dir, MOVED), JSON.stringify(place));
  }

  /** The number of its last event. */
  get length(): number {
    return (this.#statement("SELECT coalesce(max(seq), 0) AS last FROM events").get() as { last: number }).last;
  }

  /** The events outlast the process once this returns. `read` marks an inbox message as dealt with, in the same transaction. */
  append(events: Event[], read?: number): Entry[] {
    const write = (): Entry[] => {
      if (read !== undefined) this.#statement("UPDATE inbox SET read = 1 WHERE id = ?").run(read);
      return this.#insert(events);
    };
    const commit = (): Entry[] => (events.length === 1 && read === undefined ? write() : this.#transaction(write));
    const mayWait = read === undefined && events.every(isFlushedLater);
    const entries = mayWait ? this.#unflushed(commit) : commit();
    this.#last = entries.at(-1)?.seq ?? this.#last;
    return entries;
  }

  /** Takes entries that were numbered elsewhere, less those that it has, and marks the inbox as read up to `read`. */
  copy(entries: Entry[], read = 0): void {
    this.#transaction(() => {
      const { length } = this;
      for (const { seq, time, ...event } of entries) if (seq > length) this.#put(event, seq, time);
      this.#statement("UPDATE inbox SET read = 1 WHERE id <= ? AND read = 0").run(read);
    });
  }

  /** The latest event of a type and key, up to the event numbered `upTo`. */
  find<Type extends Event["type"]>(type: Type, key: string | null, upTo = END): Entry<EventOf<Type>> | undefined {
    const sql = "SELECT seq, time, data FROM events WHERE type = ? AND key IS ? AND seq <= ? ORDER BY seq DESC LIMIT 1";
    const row = this.#statement(sql).get(type, key, upTo);
    return row ? entryOf(row as Row) : undefined;
  }

  /** The same, for a type that has no key. */
  latest<Type extends Event["type"]>(type: Type, upTo?: number): Entry<EventOf<Type>> | undefined {
    return this.find(type, null, upTo);
  }

  /** The events after `after`, up to and including `upTo`. */
  read(after = 0, upTo = END): Generator<Entry> {
    return this.select({ after, before: upTo + 1 });
  }

  /** Reads a page at a time. SQLite does the filtering, so that no event is parsed only to be dropped. */
  *select<Type extends Event["type"]>(selection: Selection<Type>): Generator<Entry<EventOf<Type>>> {
    const { types, key, containing = "", paid, newestFirst } = selection;
    let { after = 0, before = END } = selection;
    // Without a key, using the index would make SQLite sort every page again. The `+` keeps it from doing so.
    const ofTypes = types ? `${key === undefined ? "+type" : "key = ? AND type"} IN (${types.map(() => "?")}) AND` : "";
    const page = this.#statement(
      `SELECT seq, time, data FROM events WHERE ${ofTypes} seq > ? AND seq < ? ${containing && "AND instr(data, ?)"}
       ${paid ? `AND (type != 'usage' OR instr(data, '"dollars"'))` : ""} ORDER BY seq ${newestFirst ? "DESC" : ""} LIMIT 500`,
    );
    for (let full = true; full; ) {
      const values = [key ?? [], types ?? [], after, before, containing || []].flat();
      const rows = page.all(...values) as Row[];
      for (const row of rows) yield entryOf(row);
      full = rows.length === 500;
      if (newestFirst) before = rows.at(-1)?.seq ?? 0;
      else after = rows.at(-1)?.seq ?? 0;
    }
  }

  /** False if the request that this replies to already has a reply in the inbox. */
  post(message: Message): boolean {
    const once = message.type === "reply" ? message.id : null;
    const insert = this.#statement("INSERT OR IGNORE INTO inbox (time, once, data) VALUES (?, ?, ?)");
    return insert.run(Date.now(), once, JSON.stringify(message)).changes > 0;
  }

  unread(): Posted[] {
    const rows = this.#statement("SELECT id, time, data FROM inbox WHERE read = 0 ORDER BY id").all() as (Row & {
      id: number;
    })[];
    return rows.map(({ id, time, data }) => ({ id, time, message: JSON.parse(data) as Message }));
  }

  /** Called on taking the lock: another driver may have written since this one last did. */
  catchUp(): void {
    this.#last = this.length;
  }

  close(): void {
    this.#db.close();
  }

  /** The writer numbers its own events, so a second writer fails on a duplicate number and cannot interleave. */
  #insert(events: Event[]): Entry[] {
    return events.map((event, index) => this.#put(event, this.#last + index + 1, Date.now()));
  }

  #put(event: Event, seq: number, time: number): Entry {
    const insert = this.#statement("INSERT INTO events VALUES (?, ?, ?, ?, ?)");
    insert.run(seq, time, event.type, ("key" in event && event.key) || null, JSON.stringify(event));
    return { ...event, seq, time };
  }

  #unflushed<Result>(work: () => Result): Result {
    this.#db.exec("PRAGMA synchronous = NORMAL");
    try {
      return work();
    } finally {
      this.#db.exec("PRAGMA synchronous = FULL");
    }
  }

  #transaction<Result>(work: () => Result): Result {
    this.#db.exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#db.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
      throw error;
    }
  }

  #statement(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

function entryOf<Of>({ seq, time, data }: Row): Entry<Of> {
  return Object.assign(JSON.parse(data), { seq, time });
}

/**
 * Such an event reaches the disk with its step's result at the latest. Only a loss of power before then can undo it, and
 * the step then runs again. What has been paid for is flushed at once.
 */
function isFlushedLater(event: Event): boolean {
  if (event.type === "usage") return !event.spend.dollars && !event.spend.tokens;
  return event.type === "began" || event.type === "ruling" || event.type === "kept";
}
