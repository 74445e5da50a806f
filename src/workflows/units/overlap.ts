const WILD = /[*?[\]{}()!+@]/;

/** Whether some path could lie in both scopes. In doubt it says yes, which costs only parallelism. */
export function overlap(one: string[], other: string[]): boolean {
  const plain = (globs: string[]): string[][] => globs.filter((glob) => !glob.startsWith("!")).map(segments);
  const [ours, theirs] = [plain(one), plain(other)];
  return ours.length === 0 || theirs.length === 0 || ours.some((a) => theirs.some((b) => meet(a, b)));
}

function segments(glob: string): string[] {
  // Braces may hold slashes, so nothing after one is relied on.
  const known = glob.includes("{") ? `${glob.slice(0, glob.lastIndexOf("/", glob.indexOf("{")) + 1)}**` : glob;
  return known.split("/").filter((segment) => segment !== "" && segment !== ".");
}

function meet(a: string[], b: string[]): boolean {
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    const [ours = "", theirs = ""] = [a[at], b[at]];
    if (ours === "**" || theirs === "**") return endingsMeet(a.at(-1) ?? "", b.at(-1) ?? "");
    if (!namesMeet(ours, theirs)) return false;
  }
  // One is a folder that holds the other.
  return true;
}

function endingsMeet(ours: string, theirs: string): boolean {
  const namesFiles = (name: string): boolean => /.\.\w+$/.test(name);
  return !(namesFiles(ours) && namesFiles(theirs)) || namesMeet(ours, theirs);
}

function namesMeet(ours: string, theirs: string): boolean {
  if (!WILD.test(ours) && !WILD.test(theirs)) return ours === theirs;
  const [[ourStart = "", ...ourRest], [theirStart = "", ...theirRest]] = [ours.split(WILD), theirs.split(WILD)];
  const [ourEnd, theirEnd] = [ourRest.at(-1) ?? ourStart, theirRest.at(-1) ?? theirStart];
  const startsAgree = ourStart.startsWith(theirStart) || theirStart.startsWith(ourStart);
  return startsAgree && (ourEnd.endsWith(theirEnd) || theirEnd.endsWith(ourEnd));
}
