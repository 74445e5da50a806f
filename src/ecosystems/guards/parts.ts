import { collect, INLINE_TESTS } from "../table.ts";
import { gitAttributes } from "./git-attributes.ts";
import { lockfile } from "./lockfile.ts";

/** The parts of files that say where the runner comes from. A change to one is put back as its session ends. */
export const FIXED_PARTS = [lockfile, gitAttributes, ...collect(({ guards }) => guards?.fixed)];

/** The parts of manifests that are scripts and settings. A change to one is judged. */
export const SETTINGS_PARTS = collect(({ guards }) => guards?.settings);

/** The parts of source files that are tests. A change to one is judged. */
export const TEST_PARTS = INLINE_TESTS.flatMap(({ guard }) => guard ?? []);
