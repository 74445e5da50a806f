import type { Runners } from "../../ecosystem.ts";

const WATCHES = /\b(react-scripts|craco|react-app-rewired) test\b/;
const BARE_VITEST = /(^|[\s"&;/])vitest(?=\s|"\s*[,}]|$)(?![^"\n]*\b(run|watch[= ]false|no-watch)\b)/m;

/** Unless `CI` is set, these wait for changes even with no terminal. Vitest does so before its version 3. */
export const onceEnv: NonNullable<Runners["onceEnv"]> = ({ text, read }): Record<string, string> => {
  const all = `${text}\n${read("package.json")}`;
  const isRecent = (): boolean => /"vitest":\s*"[~^]?([3-9]|\d\d)/.test(all);
  return WATCHES.test(all) || (BARE_VITEST.test(all) && !isRecent()) ? { CI: "true" } : {};
};
