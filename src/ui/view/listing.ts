import type { Home } from "../../engine/home.ts";
import { UsageError } from "../../sandbox/usage-error.ts";

export interface Listing<Run> {
  runs: Run[];
  unreadable: { run: string; why: string }[];
}

/** Reads each of these runs. One that is damaged, or was stored by a newer pawl, hides no other. */
export async function readEach<Run>(
  home: Home,
  names: Iterable<string>,
  read: (name: string) => Run | Promise<Run>,
): Promise<Listing<Run>> {
  const listing: Listing<Run> = { runs: [], unreadable: [] };
  for (const name of names) {
    try {
      listing.runs.push(await read(name));
    } catch (error) {
      const { message } = error as Error;
      const damaged = `${message}. If it stays so, restore or delete ${home.runDir(name)}`;
      listing.unreadable.push({ run: name, why: error instanceof UsageError ? message : damaged });
    }
  }
  return listing;
}
