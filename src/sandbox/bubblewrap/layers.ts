import { join, relative } from "node:path";
import { within } from "../paths.ts";
import type { Layer } from "../sandbox.ts";

/** The overlays for those of the layers that lie in a folder that is mounted `at` some place. */
export function layerMounts(
  layers: Layer[],
  place: { path: string; at: string },
  writes: "kept" | "discarded" | "refused",
): { at: string; args: string[] }[] {
  return layers
    .filter(({ path }) => within(path, place.path))
    .map(({ path, under, scratch }) => {
      const at = join(place.at, relative(place.path, path));
      const top = {
        kept: ["--overlay", path, scratch, at],
        discarded: ["--overlay-src", path, "--tmp-overlay", at],
        refused: ["--overlay-src", path, "--ro-overlay", at],
      };
      return { at, args: ["--overlay-src", under, ...top[writes]] };
    });
}
