import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Short files that take minutes. Vitest goes by size, so it would start them last and leave the other cores idle. */
const LONG = /test\/(ecosystems\/contract|package\/install|runs\/crashes)\.test\.ts$/;

export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLong = ({ moduleId }: TestSpecification): number => Number(LONG.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => isLong(b) - isLong(a));
  }
}
