/** Asks each package manager that a project uses where it downloads from. No address is known in advance. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { runOnHost } from "../sandbox/host.ts";
import { findProgram } from "../sandbox/paths.ts";

export interface Registries {
  urls: string[];
  /** Points the same package manager at them, with no credentials. */
  env: Record<string, string>;
}

type Ask = (env: NodeJS.ProcessEnv, project: string) => Promise<Registries>;

const ECOSYSTEMS: { manifests: string[]; ask: Ask }[] = [
  { manifests: ["package.json"], ask: askNode },
  { manifests: ["pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "uv.lock"], ask: askPython },
  { manifests: ["Cargo.toml"], ask: askCargo },
  { manifests: ["go.mod", "go.work"], ask: askGo },
];

export async function findRegistries(env: NodeJS.ProcessEnv, project: string, all: boolean): Promise<Registries> {
  const used = ECOSYSTEMS.filter(({ manifests }) => all || manifests.some((name) => existsSync(join(project, name))));
  const answers = await Promise.all(used.map(({ ask }) => ask(env, project)));
  return { urls: answers.flatMap(({ urls }) => urls), env: Object.assign({}, ...answers.map(({ env }) => env)) };
}

/** pnpm and Yarn 1 read npm's settings, so npm answers for them. Yarn may have a registry of its own besides. */
async function askNode(env: NodeJS.ProcessEnv, project: string): Promise<Registries> {
  const quiet = { ...env, npm_config_update_notifier: "false", npm_config_logs_max: "0", COREPACK_ENABLE_NETWORK: "0" };
  const yarnKey = existsSync(join(project, ".yarnrc.yml")) ? "npmRegistryServer" : "registry";
  const [npm, yarn] = await Promise.all([
    output("npm", ["config", "list", "--json"], quiet, project),
    existsSync(join(project, "yarn.lock")) ? output("yarn", ["config", "get", yarnKey], quiet, project) : "",
  ]);
  const [registry] = urlsAfter(/"registry": "/, npm);
  const [yarnRegistry] = urlsAfter(/^/, yarn);
  return {
    urls: [...urlsAfter(/"(@[^"]+:)?registry": "/, npm), ...urlsAfter(/^/, yarn)],
    env: {
      ...address("npm_config_registry", registry),
      ...address("COREPACK_NPM_REGISTRY", registry?.replace(/\/$/, "")),
      ...address("YARN_NPM_REGISTRY_SERVER", yarnRegistry),
    },
  };
}

/** The default index serves its files from a second host, which only pip's own source and lockfiles name. */
const PIP_SETTINGS = `
from pip._internal.configuration import Configuration
from pip._internal.models.index import PyPI
settings = Configuration(isolated=False)
settings.load()
text = repr(list(settings.items()))
print(text if ".index-url" in text else f"{text} 'default.index-url': '{PyPI.simple_url}' https://{PyPI.file_storage_domain}")`;

async function askPython(env: NodeJS.ProcessEnv, project: string): Promise<Registries> {
  const pip = await output("python3", ["-I", "-c", PIP_SETTINGS], env, project);
  const config = env.XDG_CONFIG_HOME ?? join(env.HOME ?? homedir(), ".config");
  const uv = [join(project, "uv.toml"), env.UV_CONFIG_FILE ?? join(config, "uv/uv.toml"), "/etc/uv/uv.toml"].map(read);
  const uvIndexes = [env.UV_DEFAULT_INDEX ?? env.UV_INDEX_URL ?? [], urlsAfter(/url\s*=\s*["']/, uv.join("\n"))].flat();
  const pipIndex = env.PIP_INDEX_URL ?? urlsAfter(/(global|install)\.index-url'[:,] '/, pip).at(-1);
  return {
    urls: [
      ...urlsAfter(/index-url'[:,] '|' (?=https)/, pip),
      ...uvIndexes,
      ...urlsAfter(/\b(url|registry) = "/, read(join(project, "uv.lock"))),
    ],
    env: { ...address("PIP_INDEX_URL", pipIndex), ...address("UV_DEFAULT_INDEX", uvIndexes[0]) },
  };
}

/** Stable cargo cannot print its settings, but it keeps a folder for each index it has used, named for the host. */
async function askCargo(env: NodeJS.ProcessEnv, project: string): Promise<Registries> {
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

async function askGo(env: NodeJS.ProcessEnv, project: string): Promise<Registries> {
  const answer = await output("go", ["env", "GOPROXY", "GOSUMDB"], { ...env, GOTOOLCHAIN: "local" }, project);
  const [proxies = "", sums = ""] = answer.split("\n");
  const sumHost = /^[\w-]+(\.[\w-]+)+/.exec(sums)?.[0];
  return {
    urls: [...proxies.split(/[,|]/), ...(sumHost ? [`https://${sumHost}`] : [])],
    env: { ...address("GOPROXY", proxies), ...address("GOSUMDB", sums) },
  };
}

/** Empty when the program is missing or fails: the proxy will name whatever host then goes unlisted. */
async function output(name: string, args: string[], env: NodeJS.ProcessEnv, cwd: string): Promise<string> {
  const program = findProgram(name, env);
  const result = program ? await runOnHost(program, args, { env, cwd, timeout: 15_000 }) : undefined;
  return result?.code === 0 ? `${result.stdout}` : "";
}

function urlsAfter(lead: RegExp, text: string): string[] {
  const pattern = new RegExp(`(?:${lead.source})(?<url>https?://[^\\s"'\\\\]+)`, "gm");
  return [...text.matchAll(pattern)].flatMap((match) => match.groups?.url ?? []);
}

function address(variable: string, value: string | undefined): Record<string, string> {
  return value ? { [variable]: value.replace(/\/\/[^/,|]*@/g, "//") } : {};
}

export function read(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
