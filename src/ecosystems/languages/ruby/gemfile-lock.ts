import type { LockedPackage } from "../../guards/locked-package.ts";

/** Each section is one source. Its gems are indented by four spaces, and what they need by six. */
export function readGemfileLock(text: string): LockedPackage[] {
  return text.split(/^(?=\S)/m).flatMap((section) => {
    const [kind] = /^(GEM|GIT|PATH|PLUGIN SOURCE)\b/.exec(section) ?? [];
    if (!kind) return [];
    const remotes = [...section.matchAll(/^ {2}remote: (.*)/gim)]
      .map(([, url = ""]) => url.replace(/\/$/, ""))
      .join(" ");
    return section
      .split(/^ {4}(?=\S)/m)
      .slice(1)
      .map((entry) => {
        const [name = "", ...needs] = entry.match(/(?<=^ *)[^\s(]+/gm) ?? [];
        const release = kind === "GEM" ? { of: name, registry: remotes } : undefined;
        return { name, source: `${kind} ${remotes}`, release, needs, programs: [] };
      });
  });
}
