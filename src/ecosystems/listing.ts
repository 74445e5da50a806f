/** The files of one commit. */
export interface Listing {
  files: Set<string>;
  /** Those of them that are the run's own work, whatever command names them. */
  artefacts?: Set<string>;
  read(path: string): Promise<string | undefined>;
}
