import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { credentialsIn, withoutCredentials } from "../sandbox/credentials.ts";
import { authorities, pick } from "../sandbox/environment.ts";
import { isLoopback } from "../sandbox/host-patterns.ts";
import { findProgram, real } from "../sandbox/paths.ts";
import type { Insert } from "../sandbox/sandbox.ts";
import { cargoSources } from "./cargo-sources.ts";
import { findRegistries, read } from "./registries.ts";

/** For `setup` alone: `env`, `files` and `read` may hold a registry's token. */
export interface PackageManagerSettings {
  env: Record<string, string>;
  files: Insert[];
  read: string[];
  /** The tokens and passwords in them. */
  credentials: string[];
}

export interface PackageManagerAccess extends PackageManagerSettings {
  /** For agents: the registries of the package managers that the project's manifests call for. */
  hosts: string[];
  /** For agents: the ports of those registries that are on this machine's loopback, which no proxy is asked for. */
  ports: number[];
  /** For agents: the registries' addresses, with no credentials. */
  agentEnv: Record<string, string>;
  /** Text by path in the home: settings, free of credentials, without which what `setup` installed cannot be found. */
  lasting: Record<string, string>;
}

/** Named one by one: under `npm run`, the environment is full of npm_config_ paths that mean nothing inside. */
const SETTINGS = [
  /^(https?|no|all)_proxy$/i,
  /^npm_config_(registry|(https_|no)?proxy|cafile|strict_ssl|nodedir|globalconfig|_auth\w*)$/i,
  /^(YARN_(NPM_\w+|REGISTRY)|COREPACK_(NPM_\w+|INTEGRITY_KEYS))$/,
  /^PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|CONFIG_FILE|CLIENT_CERT|PROXY|CONSTRAINT)$/,
  /^UV_(DEFAULT_INDEX|(EXTRA_)?INDEX\w*|CONFIG_FILE|NATIVE_TLS|INSECURE_HOST|PYTHON_INSTALL_MIRROR)$/,
  /^CARGO_(REGISTRIES|HTTP|NET)_\w+$/,
  /^GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE)$/,
];
const VARIABLE = /\$\{(?:env\.)?(\w+)/g;
const MODEL_KEY = /ANTHROPIC|CLAUDE|OPENAI|CODEX|COPILOT|GEMINI|GOOGLE_API|OPENCODE|OPENROUTER/i;
const SYSTEM_FILES = ["/etc/npmrc", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml"];

/**
 * Left to itself, an agent's pnpm would make a store in the tree, and would wait for a terminal before
 * it replaced the node_modules that `setup` made from another store. `ci` stops that, and would freeze the lockfile.
 */
const AGENTS_PNPM = pnpmSettings({ store_dir: "~/.pnpm-store", ci: "true", frozen_lockfile: "false" });

/** A `newProject` has no manifest yet, so every package manager on the PATH is asked. */
export async function packageManagerAccess(
  env: NodeJS.ProcessEnv,
  projectDir: string,
  { newProject = false } = {},
): Promise<PackageManagerAccess> {
  const registries = await findRegistries(env, projectDir, newProject);
  const usesPnpm = newProject ? findProgram("pnpm", env) : existsSync(join(projectDir, "pnpm-lock.yaml"));
  const urls = [...new Set(registries.urls)].flatMap((url) => URL.parse(url) ?? []);
  const local = urls.filter(({ hostname, port }) => isLoopback(hostname) && port);
  const { files, ...settings } = settingsOf(env, projectDir);
  return {
    hosts: [...new Set(urls.filter(({ hostname }) => !isLoopback(hostname)).map(({ host }) => host))],
    ports: [...new Set(local.map(({ port }) => Number(port)))],
    agentEnv: { ...registries.env, ...(usesPnpm && AGENTS_PNPM) },
    lasting: cargoSources(files),
    files,
    ...settings,
  };
}

/** The package managers' own settings, as the user has them. */
export function settingsOf(env: NodeJS.ProcessEnv, projectDir: string): PackageManagerSettings {
  const files = settingsFiles(env);
  const texts = [...files.map(({ path }) => path), join(projectDir, ".npmrc"), join(projectDir, ".yarnrc.yml")].map(
    read,
  );
  const mentioned = matches(VARIABLE, texts);
  const wanted = (name: string): boolean => mentioned.includes(name) || SETTINGS.some((setting) => setting.test(name));
  const settings = {
    ...pick(env, (name) => wanted(name) && !MODEL_KEY.test(name) && !/^(HOME|PATH)$/.test(name)),
    ...authorities(env),
  };
  const named = [
    ...Object.values(pick(settings, (name) => /(config(_file)?|ca(file|info)|cert|constraint)$/i.test(name))),
    ...matches(/^\s*(?:cafile|cainfo|cert|constraint)\s*=\s*"?([^"\n]+)/gm, [...texts, ...SYSTEM_FILES.map(read)]),
  ];
  const paths = [...new Set([...SYSTEM_FILES, ...globalNpmrc(env), ...named])].filter(
    (path) => isAbsolute(path) && existsSync(path),
  );
  const variables = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  const credentials = [...texts, ...variables, ...paths.map(read)]
    .flatMap(credentialsIn)
    .flatMap((written) =>
      written.includes("${") ? matches(VARIABLE, [written]).flatMap((name) => settings[name] ?? []) : written,
    );
  return { env: settings, files, read: paths, credentials: [...new Set(credentials)] };
}

/** The same settings with no credentials, for whatever may run a package's own code. Their copies are made in `folder`. */
export function withheld(
  settings: PackageManagerSettings & Pick<PackageManagerAccess, "agentEnv">,
  folder: string,
): PackageManagerSettings {
  const isClean = (text: string): boolean => credentialsIn(text).length === 0 && !text.includes("PRIVATE KEY");
  const files = settings.files.map((file, index) => {
    if (isClean(read(file.path))) return file;
    const path = join(folder, `${index}`);
    mkdirSync(folder, { recursive: true });
    if (read(path) !== withoutCredentials(read(file.path)) || !existsSync(path))
      writeFileSync(path, withoutCredentials(read(file.path)));
    return { ...file, path };
  });
  // A variable that a project's own settings mention has to exist, or some package managers refuse to start.
  const env = Object.entries(settings.env).map(([name, value]) => [
    name,
    settings.credentials.includes(value) ? "" : withoutCredentials(`${name}=${value}`).slice(name.length + 1),
  ]);
  const paths = settings.read.filter((path) => isClean(read(path)));
  const addresses =
    paths.length < settings.read.length ? pick(settings.agentEnv, (name) => /registry|index|GOPROXY/i.test(name)) : {};
  return { env: { ...addresses, ...Object.fromEntries(env) }, files, read: paths, credentials: [] };
}

/**
 * Only caches that nothing needs once `setup` is over. Cargo's registry and Go's modules are read by
 * every build, so they stay in the private home. Nothing is linked out of the cache, or an agent's edit
 * of an installed file would change the cached one.
 */
export function downloadCacheEnv(insidePath: string): Record<string, string> {
  return {
    npm_config_cache: join(insidePath, "npm"),
    ...pnpmSettings({ store_dir: join(insidePath, "pnpm"), package_import_method: "copy" }),
    // Yarn 1 reads this. Its own YARN_CACHE_FOLDER would move the cache of later versions too.
    npm_config_cache_folder: join(insidePath, "yarn-1"),
    // Yarn 2 and later run packages straight from their cache, so theirs stays in the tree with a mirror here.
    YARN_GLOBAL_FOLDER: join(insidePath, "yarn"),
    YARN_ENABLE_GLOBAL_CACHE: "false",
    PIP_CACHE_DIR: join(insidePath, "pip"),
    UV_CACHE_DIR: join(insidePath, "uv"),
    UV_LINK_MODE: "copy",
  };
}

/** Under the prefix that pnpm 10 reads and the one that later versions do. */
function pnpmSettings(settings: Record<string, string>): Record<string, string> {
  const prefixed = (prefix: string): string[][] =>
    Object.entries(settings).map(([name, value]) => [prefix + name, value]);
  return Object.fromEntries(["npm_config_", "pnpm_config_"].flatMap(prefixed));
}

function settingsFiles(env: NodeJS.ProcessEnv): Insert[] {
  const home = env.HOME ?? homedir();
  const config = env.XDG_CONFIG_HOME ?? join(home, ".config");
  const cargo = env.CARGO_HOME ?? join(home, ".cargo");
  const from = (folder: string, at: string, names: string[]): [string, string][] =>
    names.map((name) => [join(folder, name), `${at}/${name}`]);
  const places = [
    [env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? join(home, ".npmrc"), "~/.npmrc"] as const,
    ...from(home, "~", [".yarnrc", ".yarnrc.yml", ".pip/pip.conf", ".m2/settings.xml", ".bundle/config"]),
    ...from(config, "~/.config", ["pnpm/rc", "pip/pip.conf", "uv/uv.toml", "go/env"]),
    ...from(cargo, "~/.cargo", ["config.toml", "config"]),
  ];
  return places.filter(([path]) => existsSync(path)).map(([path, at]) => ({ path, at, writable: false }));
}

function globalNpmrc(env: NodeJS.ProcessEnv): string[] {
  const node = real(findProgram("node", env) ?? process.execPath);
  return node ? [join(dirname(dirname(node)), "etc/npmrc")] : [];
}

function matches(pattern: RegExp, texts: string[]): string[] {
  return texts.flatMap((text) => [...text.matchAll(pattern)].flatMap((match) => match[1]?.trim() ?? []));
}
