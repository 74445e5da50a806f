import type { Found, Report } from "../format.ts";
import { refusePast } from "../limits.ts";

const SCRIPT = /\.[cm]?[jt]sx?$/;
const TEST_FILE = /^\/|^\S+$|(^|\/)test\/|[._-]test\.\w+$/;

export function isScript(name: string): boolean {
  return SCRIPT.test(name) && TEST_FILE.test(name);
}

/** The suites that are open in a report that prints each one's own result after those of its tests. */
export class Nesting {
  readonly #report: Report;
  readonly #open: { name: string; hasTests: boolean; hasFailure: boolean }[] = [];
  /** The outermost suites are the test files. */
  filesOutermost = false;

  constructor(report: Report) {
    this.#report = report;
  }

  get depth(): number {
    return this.#open.length;
  }

  nameAt(depth: number): string | undefined {
    return this.#open[depth]?.name;
  }

  open(depth: number, name: string): void {
    this.fill(depth);
    this.#open.length = depth;
    this.#open.push({ name, hasTests: false, hasFailure: false });
  }

  /** Something was reported at this depth, so all above it are suites. */
  fill(depth: number): void {
    refusePast("depth", depth, "levels of nesting");
    while (this.#open.length < depth) this.#open.push({ name: "", hasTests: true, hasFailure: false });
    for (const suite of this.#open.slice(0, depth)) suite.hasTests = true;
  }

  /** Takes the result of a test, or of the suite that is open at that depth. */
  close(depth: number, result: Found): void {
    this.fill(depth);
    const [closed] = this.#open.splice(depth);
    if (result.status === "failed") for (const suite of this.#open) suite.hasFailure = true;
    const test = { ...result, ...this.#place(result) };
    if (!closed?.hasTests && result.kind !== "group") this.#addTest(test, depth);
    else if (test.status === "passed") this.#report.add({ ...test, kind: "group" });
    else if (closed?.hasFailure) this.#report.add({ ...test, kind: "group", status: "skipped" });
    // The suite failed although none of its tests did: a hook threw, or its own body did.
    else if (test.status === "failed") this.#report.add({ ...test, kind: "invented" });
  }

  /** node:test reports a file as a test when it has none: it did not load, or it exited early. */
  #addTest(test: Found, depth: number): void {
    const file = depth === 0 && isScript(test.name) ? this.#report.locate(test.name) : undefined;
    this.#report.add(file ? { ...test, file, name: file, kind: "invented" } : test);
  }

  #place({ name, suites = [] }: Found): Pick<Found, "file" | "suites"> {
    const names = this.#open.map((suite) => suite.name);
    const outermost = names[0] ?? name;
    if (!this.filesOutermost || !isScript(outermost)) return { suites: [...names, ...suites] };
    return { file: this.#report.locate(outermost), suites: [...names.slice(1), ...suites] };
  }
}
