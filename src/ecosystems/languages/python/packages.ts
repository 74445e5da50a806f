/** pip and uv. */

import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import { quote } from "../../../sandbox/launcher.ts";
import type { DownloadRequest, Packages } from "../../ecosystem.ts";
import { read, readerOf, settingsIn } from "../../read.ts";
import type { Registries } from "../../registries.ts";
import { address, askProgram, urlsAfter } from "../../registries.ts";
import { installed, redirectEnv } from "./environments.ts";
import { missing } from "./suggest.ts";

export const packages: Packages = {
  locked: [["uv.lock", () => "uv sync --locked"]],
  inputs: [
    ...["pyproject.toml", "setup.py", "setup.cfg"],
    ...["requirements.txt", "requirements-dev.txt", "poetry.lock", "Pipfile.lock"],
  ],
  mayBuild: (command) => /\buv\b/.test(command),
  folders: [".venv", "venv", "env"],
  installed,
  redirectEnv,
  missing,
  filesWanted: (output) =>
    [...output.matchAll(/No module named '([\w.]+)'/g)].flatMap(([, name = ""]) =>
      ["", "src/"].map((folder) => `${folder}${name.replaceAll(".", "/")}.py`),
    ),
  registries: {
    manifests: ["pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "uv.lock"],
    ask: askRegistries,
  },
  variables: [
    /^PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|CONFIG_FILE|CLIENT_CERT|PROXY|CONSTRAINT)$/,
    /^UV_(DEFAULT_INDEX|(EXTRA_)?INDEX\w*|CONFIG_FILE|NATIVE_TLS|INSECURE_HOST|PYTHON_INSTALL_MIRROR)$/,
  ],
  settingsFiles: ({ home, config }) => [
    ...settingsIn(home, "~", ".pip/pip.conf"),
    ...settingsIn(config, "~/.config", "pip/pip.conf", "uv/uv.toml"),
  ],
  systemFiles: ["/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml"],
  cacheEnv: (folder) => ({
    PIP_CACHE_DIR: join(folder, "pip"),
    UV_CACHE_DIR: join(folder, "uv"),
    UV_LINK_MODE: "copy",
  }),
  download: {
    manifests: /^(uv\.lock|requirements[\w.-]*\.txt)$/,
    commands: (request, has) => [
      has("uv.lock") && "uv sync --frozen --no-build --no-install-workspace --all-extras --all-groups",
      ...(has(".") ? pipDownloads(request, has) : []),
    ],
    setupEnv: (wheels) => ({ PIP_FIND_LINKS: wheels, PIP_NO_INPUT: "1" }),
  },
};

/** A name with its versions, and no path, address or option. */
const PLAIN_REQUIREMENT = /^[A-Za-z0-9][\w.-]*(\[[\w, -]*\])?\s*([<>=!~]=?=?\s*[\w.*+!-]+\s*,?\s*)*(;[^@/]*)?$/;

function pipDownloads(
  { root, target, setup, changed, wheels }: DownloadRequest,
  has: (name: string) => boolean,
): string[] {
  const read = readerOf(target, setup.dir);
  const files = readdirSync(join(root, setup.dir)).filter((name) => /^requirements.*\.txt$/.test(name));
  const lists = files.map((name) =>
    (read(name) ?? "").split("\n").map((line) => line.replace(/\s*(#.*|\\|--hash.*)?\s*$/, "")),
  );
  const installsProject = /\bpip\b/.test(setup.command) && (has("pyproject.toml") || has("setup.py"));
  if (installsProject) lists.push(...requirementsIn(read("pyproject.toml") ?? ""));
  const isPlain = (line: string): boolean =>
    PLAIN_REQUIREMENT.test(line) && !/\.(zip|whl|t?gz|bz2|xz|tar)\b/.test(line);
  const groups = lists.map((list) => list.filter(isPlain)).filter((list) => list.length > 0);
  // Only running the project's own build can say what else it needs, and with no manifest changed all of that is the user's.
  if (installsProject && changed.length === 0)
    groups.push([
      ...(setup.command.match(/--no-build-isolation/) ?? []),
      /\.\[[\w, -]+\]/.exec(setup.command)?.[0] ?? ".",
    ]);
  const pip = `python3 -I -m pip download --quiet --no-input --no-cache-dir --only-binary :all: --dest ${quote(wheels)}`;
  return groups.map((group) => `${pip} ${group.map(quote).join(" ")}`);
}

/** What a pyproject.toml needs to be built, to run, and for each of its extras. */
function requirementsIn(text: string): string[][] {
  try {
    const { "build-system": build, project } = parse(text) as Record<string, Record<string, object> | undefined>;
    const lists = [
      build?.requires ?? ["setuptools", "wheel"],
      project?.dependencies,
      ...Object.values(project?.["optional-dependencies"] ?? {}),
    ];
    return lists.map((list) => (Array.isArray(list) ? list.map(String) : []));
  } catch {
    // pip says what is wrong with the file, in `setup`.
    return [];
  }
}

/** The default index serves its files from a second host, which only pip's own source and lockfiles name. */
const PIP_SETTINGS = `
from pip._internal.configuration import Configuration
from pip._internal.models.index import PyPI
settings = Configuration(isolated=False)
settings.load()
text = repr(list(settings.items()))
print(text if ".index-url" in text else f"{text} 'default.index-url': '{PyPI.simple_url}' https://{PyPI.file_storage_domain}")`;

async function askRegistries(env: NodeJS.ProcessEnv, project: string): Promise<Registries> {
  const pip = await askProgram("python3", ["-I", "-c", PIP_SETTINGS], env, project);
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
