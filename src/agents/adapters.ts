import type { Adapter } from "./adapter.ts";
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { copilot } from "./clis/copilot.ts";
import { gemini } from "./clis/gemini.ts";
import { opencode } from "./clis/opencode.ts";

/** In the order in which pawl looks for a default. */
export const adapters: Adapter[] = [claude, codex, copilot, gemini, opencode];

export function adapterFor(name: string | undefined): Adapter | undefined {
  return adapters.find((adapter) => adapter.name === name);
}
