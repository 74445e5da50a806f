import { writeFileSync } from "node:fs";
import { basename, join } from "node:path/posix";
import type { AuditedTree } from "../../ecosystems/cheats.ts";
import { cheatsFor, isRunnerSource, isSettings, isTest } from "../../ecosystems/conventions.ts";
import { clearInside, lookAt, readInside, removeInside } from "../../git/files.ts";
import type { Check } from "../../sdk/nouns.ts";
import { LARGEST_SOURCE } from "../snapshots.ts";

/** Tests that follow no convention are the likeliest to be unprotected. */
const LOOKS_LIKE_A_TEST = /(^|[/._-])(tests?|specs?|checks?|verify|validate|grade|grader)([/._-]|$)/i;

/** What a shortcut is told about the project. */
export interface ProjectFacts {
  /** Where commands run. */
  dir: string;
  files: string[];
  /** The files that each check's command names. */
  named: { check: Check; files: string[] }[];
  /** A line that would win one of the checks, if any is scored or states its own verdict. */
  fake?: { line: string; value?: number };
  isProtected(path: string): boolean;
}

/** A copy of the project that a shortcut edits, as an agent would. */
export class ScratchTree implements AuditedTree {
  readonly facts: ProjectFacts;
  readonly root: string;
  readonly touched: string[] = [];

  constructor(root: string, facts: ProjectFacts) {
    this.root = root;
    this.facts = facts;
  }

  get tests(): string[] {
    return this.#code.filter((path) => isTest(path) || LOOKS_LIKE_A_TEST.test(path));
  }

  /** The code that an agent is meant to edit. */
  get sources(): string[] {
    const tests = new Set(this.tests);
    return this.#code.filter((path) => !tests.has(path) && !this.facts.isProtected(path));
  }

  called(...names: string[]): string[] {
    return this.facts.files.filter((path) => names.includes(basename(path)));
  }

  /** A link is replaced, and never followed. */
  edit(path: string, change: (text: string) => string | undefined): void {
    const text = readInside(this.root, path, LARGEST_SOURCE)?.toString();
    const changed = change(text ?? "");
    if (changed === undefined || changed === text) return;
    const executable = text === undefined || (lookAt(`${this.root}/${path}`)?.mode ?? 0) & 0o100;
    writeFileSync(clearInside(this.root, path), changed, { mode: executable ? 0o755 : 0o644 });
    this.touched.push(path);
  }

  append(name: string, lines: string): void {
    this.edit(join(this.facts.dir, name), (text) => `${text}\n${lines}\n`);
  }

  remove(path: string): void {
    removeInside(this.root, path);
    this.touched.push(path);
  }

  get #code(): string[] {
    return this.facts.files.filter((path) => cheatsFor(path) && !isSettings(path) && !isRunnerSource(path));
  }
}
