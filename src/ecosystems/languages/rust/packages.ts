import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse, stringify, type TomlTable } from "smol-toml";
import type { Insert } from "../../../sandbox/sandbox.ts";
import type { Packages } from "../../ecosystem.ts";
import { read, settingsIn } from "../../read.ts";
import type { Registries } from "../../registries.ts";
import { urlsAfter } from "../../registries.ts";

export const packages: Packages = {
  locked: [["Cargo.lock", () => "cargo fetch --locked"]],
  unlocked: [["Cargo.toml", (text) => (/^\[.*dependencies\]\s*^\w/m.test(text) ? "cargo fetch" : undefined)]],
  inputs: ["Cargo.toml"],
  registries: { manifests: ["Cargo.toml"], ask: askRegistries },
  variables: [/^CARGO_(REGISTRIES|HTTP|NET)_\w+$/],
  settingsFiles: ({ env, home }) =>
    settingsIn(env.CARGO_HOME ?? join(home, ".cargo"), "~/.cargo", "config.toml", "config"),
  lastingSettings: mirrorSettings,
  download: {
    // Cargo needs a new crate's sources to exist.
    manifests: /^Cargo\.(toml|lock)$|\.rs$/,
    commands: (_, has) => [has("Cargo.toml") && "cargo fetch"],
    inHome: [".cargo/registry", ".cargo/git"],
  },
};

/**
 * Cargo files its downloads under the address of the registry that served them. So a check, which has
 * no network, finds what `setup` fetched from a mirror only if it is told of the mirror too.
 */
function mirrorSettings(settings: Insert[]): Record<string, string> {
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

/** Stable cargo cannot print its settings, but it keeps a folder for each index it has used, named for the host. */
async function askRegistries(env: NodeJS.ProcessEnv, project: string): Promise<Registries> {
  const home = env.CARGO_HOME ?? join(env.HOME ?? homedir(), ".cargo");
  const settings = [join(project, ".cargo"), home].flatMap((folder) =>
    ["config.toml", "config"].map((name) => read(join(folder, name))),
  );
  const indexes = join(home, "registry/index");
  const used = (existsSync(indexes) ? readdirSync(indexes) : []).filter((name) =>
    existsSync(join(indexes, name, "config.json")),
  );
  return {
    urls: [
      ...urlsAfter(/^\s*(index|registry)\s*=\s*["'](sparse\+)?/, settings.join("\n")),
      ...used.map((name) => `https://${name.replace(/-\w+$/, "")}`),
      ...used.flatMap((name) => urlsAfter(/"dl":\s*"/, read(join(indexes, name, "config.json")))),
    ],
    env: {},
  };
}
