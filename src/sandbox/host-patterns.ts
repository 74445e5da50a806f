/** Whether any of the patterns (`host`, `*.host`, either with `:port`) covers an address. */
export function allows(patterns: string[], host: string, port: number): boolean {
  const name = canonical(host);
  return patterns.some((pattern) => {
    const [, wanted = pattern, wantedPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(pattern) ?? [];
    if (wantedPort && Number(wantedPort) !== port) return false;
    return wanted.startsWith("*.") ? name.endsWith(canonical(wanted.slice(1))) : name === canonical(wanted);
  });
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(canonical(host));
}

/** Lower case, with neither an IPv6 address's brackets nor a final dot. */
export function canonical(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$/g, "");
}
