import { allows, isLoopback } from "./host-patterns.ts";

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

/** The proxy that the user's environment names for an address, if any. */
export function usersProxy(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const address = url.protocol === "https:" ? env.https_proxy || env.HTTPS_PROXY : env.http_proxy || env.HTTP_PROXY;
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/).map((entry) => entry.replace(/^\*?\./, ""));
  const patterns = exempt.filter(Boolean).flatMap((entry) => [entry, `*.${entry}`]);
  if (!address || isLoopback(url.hostname) || exempt.includes("*") || allows(patterns, url.hostname, portOf(url))) {
    return undefined;
  }
  return URL.parse(address.includes("://") ? address : `http://${address}`) ?? undefined;
}
