/** Returns whether the promise was its own. */
type Claim = (error: unknown, promise: Promise<unknown>) => boolean;

const claims = new Set<Claim>();

/** Offers `claim` every rejection that nothing handles, until the returned function is called. */
export function claimRejections(claim: Claim): () => void {
  if (claims.size === 0) process.prependListener("unhandledRejection", offer);
  claims.add(claim);
  return () => {
    claims.delete(claim);
    if (claims.size === 0) process.off("unhandledRejection", offer);
  };
}

/** One listener serves every run in the process, since only all of them together know that a promise is the host's. */
function offer(error: unknown, promise: Promise<unknown>): void {
  if ([...claims].some((claim) => claim(error, promise))) return;
  // Listening turned off Node's default, which a host with no listener of its own still expects.
  if (process.listenerCount("unhandledRejection") === 1) throw error;
}
