/** What one session adds goes into the user's repository for good, so it has a limit. */

import { dirname } from "node:path";
import type { Limits } from "../sdk/limits.ts";
import { LIMITS } from "../sdk/limits.ts";
import { amountOf, formatSize } from "../sdk/size.ts";
import { count, oneLine } from "../sdk/words.ts";
import { lookAt, rawPath } from "./files.ts";
import { decode } from "./git.ts";

export interface LargestChange {
  bytes: number;
  files: number;
}

export class ChangeTooLarge extends Error {}

export function largestChange(limits: Limits = {}): LargestChange {
  const { changeSize = LIMITS.changeSize.default, changeFiles = LIMITS.changeFiles.default } = limits;
  return { bytes: amountOf(changeSize), files: amountOf(changeFiles) };
}

/** `raws` are the names of the files that were added or changed. */
export function tooLarge(root: string, raws: string[], most: LargestChange): ChangeTooLarge | undefined {
  if (raws.length > most.files) {
    const folder = oneLine(decode(dirname(raws[Math.floor(raws.length / 2)] ?? "")), 80);
    return new ChangeTooLarge(
      `it added or changed ${count(raws.length, "file")}, as in ${folder}/, and limits.changeFiles is ${most.files}`,
    );
  }
  const sizes = raws.map((raw) => lookAt(rawPath(root, raw))?.size ?? 0);
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  if (bytes <= most.bytes) return undefined;
  const largest = oneLine(decode(raws[sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b)))] ?? ""), 80);
  return new ChangeTooLarge(
    `it added or changed ${formatSize(bytes)} of files, the largest being ${largest}, and limits.changeSize is ${formatSize(most.bytes)}`,
  );
}
