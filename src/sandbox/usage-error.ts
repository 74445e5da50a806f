import type { Problem } from "./sandbox.ts";

/** Bad usage or configuration. Nothing was started, and the message says where and how to fix it. */
export class UsageError extends Error {
  static of({ problem, fix }: Problem): UsageError {
    return new UsageError(`${problem.replace(/\.$/, "")}. ${fix}`);
  }
}
