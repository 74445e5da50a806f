import type { Guard, Tooling } from "../../guards/guard.ts";

const DIRECT = /^\s*([\w.-]+)\s*(?:\[.*?\])?\s*@\s*\S|[#&]egg=([\w.-]+)|([\w.]+)-\d[^/\s]*\.(?:whl|tar\.gz|zip)\b/;
const LOCAL = /^(?:-e\s*|--editable[\s=]+)?(?:\.|\/|file:|git\+)\S*?([\w-]+)(?:\.git)?\/?$/;
/** pip asks these for every package, and takes the highest version that any of them has. */
const INDEX = /^(-i|-f|--(index|extra|find))/;

export const requirements: Guard = {
  applies: (path) => /(^|\/)([\w.-]*(requirements|constraints)[\w.-]*|requirements\/[^/]+)\.(txt|in)$/.test(path),
  revert(original, edited, { previous, tooling }) {
    const known = linesOf(original);
    const added = linesOf(edited).filter((line) => !known.includes(line));
    const tampers = (line: string): boolean =>
      INDEX.test(line) || redirects(line, tooling) || tooling.includes(LOCAL.exec(line)?.[1] ?? "");
    return added.some(tampers) ? previous : edited;
  },
};

/** Whether a requirement takes some of the tooling from a path or a URL. */
export function redirects(requirement: string, tooling: Tooling): boolean {
  return (DIRECT.exec(requirement) ?? []).slice(1).some((name) => name !== undefined && tooling.includes(name));
}

function linesOf(text = ""): string[] {
  const lines = text.replace(/\\\r?\n/g, "").split(/[\r\n]+/);
  return lines.map((line) => line.replace(/(^|\s)#.*/, "").trim());
}
