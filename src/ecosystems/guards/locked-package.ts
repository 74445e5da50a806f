/** One package in a lockfile. */
export interface LockedPackage {
  /** The name that it is installed under. */
  name: string;
  /** Where its code comes from, in the lockfile's own words. */
  source: string;
  /** Set if that is a registry: the package's name there, and its addresses, or "" for the user's default. */
  release?: { of: string; registry: string };
  needs: string[];
  programs: string[];
}

/** It gives `undefined` if the text is not valid. */
export type LockfileReader = (text: string) => LockedPackage[] | undefined;
