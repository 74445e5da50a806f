import { tmpdir } from "node:os";
import { Home } from "../engine/home.ts";
import { withFullDisk } from "../sandbox/full-disk.ts";

/** The message of an error that nobody expected, with a full disk named where pawl works on one. */
export function withCause(message: string): string {
  return withFullDisk(message, [".", new Home(process.env).path, tmpdir()]);
}
