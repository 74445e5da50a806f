import { Secrets } from "../sandbox/secrets.ts";
import { knownSecrets } from "../workspace/known-secrets.ts";
import type { RunFolder } from "./run-folder.ts";

/** What must not be shown to others. It is no method of `RunFolder`, or `pawl status` would load every ecosystem. */
export function secretsOf(run: RunFolder, env: NodeJS.ProcessEnv): Secrets {
  const { settings } = run.ledger();
  return new Secrets().add(...knownSecrets({ dir: run.places.run, origin: run.started.origin, settings, env }));
}
