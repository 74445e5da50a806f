import { parse, stringify, type TomlTable } from "smol-toml";
import type { Insert } from "../sandbox/sandbox.ts";
import { read } from "./registries.ts";

/**
 * Cargo files its downloads under the address of the registry that served them. So a check, which has
 * no network, finds what `setup` fetched from a mirror only if it is told of the mirror too.
 */
export function cargoSources(settings: Insert[]): Record<string, string> {
  const file = settings.findLast(({ at }) => at.startsWith("~/.cargo/"));
  try {
    const { source, registries } = parse(read(file?.path ?? ""));
    if (!source && !registries) return {};
    const kept = { source: only(source, ["registry", "replace-with"]), registries: only(registries, ["index"]) };
    return { ".cargo/config.toml": stringify(kept).replace(/\/\/[^/"]*@/g, "//") };
  } catch {
    // cargo itself says what is wrong with the file, in `setup`.
    return {};
  }
}

function only(tables: unknown, keys: string[]): TomlTable {
  const pick = (table: TomlTable): TomlTable =>
    Object.fromEntries(Object.entries(table).filter(([key]) => keys.includes(key)));
  return Object.fromEntries(Object.entries(tables ?? {}).map(([name, table]) => [name, pick(table)]));
}
