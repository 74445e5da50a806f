import type { Problem } from "./sandbox.ts";

/** Bad usage or configuration. Nothing was started, and the message says where and how to fix it. */
export class UsageError extends Error {
  /** Whether the message begins with a file, a line and a column, which editors look for at the start of a line. */
  readonly located: boolean;

  constructor(message: string, { located = false } = {}) {
    super(message);
    this.located = located;
  }

  static of({ problem, fix }: Problem): UsageError {
    return new UsageError(`${problem.replace(/\.$/, "")}. ${fix}`);
  }
}
