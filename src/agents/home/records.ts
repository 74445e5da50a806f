import { type Dirent, readdirSync, readSync } from "node:fs";
import { join } from "node:path";
import { Lines } from "../../sandbox/lines.ts";
import { withPlainFile } from "./untrusted.ts";

const DEPTH = 4;
const LINE_LIMIT = 4 * 1024 * 1024;
/** For each file and look, so that a huge one cannot hold up everything else. */
const READ_LIMIT = 16 * 1024 * 1024;

/** Follows the JSON-lines files under a folder of a session's home. Each call of the result reads what is new. */
export function followRecords(home: string, folder: string, onLine: (line: string) => void): () => void {
  const followed = new Map<string, { offset: number; lines: Lines }>();
  return () => {
    for (const path of logsUnder(home, folder, DEPTH)) {
      const log = followed.get(path) ?? { offset: 0, lines: new Lines(onLine, LINE_LIMIT) };
      followed.set(path, log);
      withPlainFile(home, path, (fd, size) => {
        if (size <= log.offset) return;
        const chunk = Buffer.alloc(Math.min(size - log.offset, READ_LIMIT));
        const length = readSync(fd, chunk, 0, chunk.length, log.offset);
        log.offset += length;
        log.lines.write(chunk.subarray(0, length));
      });
    }
  };
}

function logsUnder(home: string, folder: string, depth: number): string[] {
  return entries(join(home, folder)).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return depth > 0 ? logsUnder(home, path, depth - 1) : [];
    return entry.name.endsWith(".jsonl") ? [path] : [];
  });
}

function entries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
