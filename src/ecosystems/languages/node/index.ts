import { join } from "node:path/posix";
import { findProgram } from "../../../sandbox/paths.ts";
import { inert, oneLine } from "../../../sdk/words.ts";
import type { Ecosystem, Project, Suggestions } from "../../ecosystem.ts";
import type { Listing } from "../../listing.ts";
import { rewritesFiles } from "../../rewriting.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { audit } from "./audit.ts";
import { readBun } from "./lockfiles/bun.ts";
import { readNpm } from "./lockfiles/npm.ts";
import { readPnpm } from "./lockfiles/pnpm.ts";
import { readYarn } from "./lockfiles/yarn.ts";
import { namingEnv } from "./naming.ts";
import { packageSettings, packageSources } from "./package-json.ts";
import { packages } from "./packages.ts";
import { patchFile } from "./patch-file.ts";
import { pnpmPackages, pnpmSources } from "./pnpm-workspace.ts";
import { bun } from "./reports/bun.ts";
import { deno } from "./reports/deno.ts";
import { jest } from "./reports/jest.ts";
import { jestJson, mochaJson } from "./reports/json.ts";
import { mocha } from "./reports/mocha.ts";
import { nodeSpec } from "./reports/node-spec.ts";
import { ava, playwright } from "./reports/summaries.ts";
import { vitest } from "./reports/vitest.ts";
import { scriptEnds } from "./script-ends.ts";
import { signs } from "./signs.ts";
import { script, selfRunningTests, testSyntaxes } from "./source.ts";
import { onceEnv } from "./watchers.ts";

const COMPILER_SETTINGS = /(^|\/)[tj]sconfig(\.[\w.-]+)?\.json$/;

export const node: Ecosystem = {
  parsers: [
    treeSitter("typescript", /\.[cm]?ts$(?<!\.d\.ts)/),
    treeSitter("tsx", /\.tsx$/),
    treeSitter("javascript", /\.[cm]?jsx?$/, /\bnode\b/),
  ],
  files: {
    manifests: ["package.json"],
    tests: [
      /[._-](test|spec)(-d)?\.[cm]?[jt]sx?$/,
      /(^|\/)(tests?|test-[^/]*)\.[cm]?[jt]s$/,
      /(^|\/)(setup-?tests?|tests?[.]?setup|global[.-]?(setup|teardown))\.[cm]?[jt]sx?$/i,
    ],
    settings: [
      /(^|\/)(vitest|jest|playwright|cypress|ava|karma|eslint|prettier|stylelint|babel|c8|nyc)\.(config|conf|workspace|projects|setup)\.[\w.]+$/,
      /(^|\/)\.(mocha|nyc|c8|tap|eslint|prettier|stylelint|babel|swc|oxlint)(rc|ignore)(\.\w+)?$/,
      /(^|\/)(biome\.jsonc?|node\.config\.json)$/,
      COMPILER_SETTINGS,
    ],
    compilerSettings: COMPILER_SETTINGS,
    runnerSources: [
      /(^|\/)(\.npmrc|\.yarn(rc|ignore)(\.\w+)?|bunfig\.toml|\.pnpmfile\.[cm]js|\.pnp\.[\w.]+)$/,
      // Bun's older lockfile is binary, so no edit to it can be judged.
      /(^|\/)bun\.lockb$/,
      /(^|\/)(\.yarn\/(releases|plugins)|node_modules)(\/|$)/,
    ],
    installed: /(^|\/)node_modules(\/|$)/,
    notCode: /\.config\.[cm]?[jt]s$/,
  },
  guards: { fixed: [packageSources, pnpmSources, patchFile], settings: [packageSettings, pnpmPackages] },
  lockfiles: {
    "package-lock.json": readNpm,
    "npm-shrinkwrap.json": readNpm,
    "pnpm-lock.yaml": readPnpm,
    "yarn.lock": readYarn,
    "bun.lock": readBun,
  },
  signs,
  testSyntaxes,
  selfRunningTests,
  script: { ...script, ...scriptEnds },
  reports: [nodeSpec, vitest, jest, mocha, ava, playwright, bun, deno],
  reportFiles: { json: [mochaJson, jestJson] },
  runners: {
    commands: /jest|vitest|mocha|ava|tap|tape|uvu|jasmine|playwright|(deno|bun) test|(?<=\s)--test/,
    orchestrators: /^(run-[sp]|npm-run-all|turbo|nx|lerna)$/,
    launchers: ["node", "npm", "npx", "pnpm", "yarn"],
    packages: `@(vitest|jest|tapjs|playwright|testing-library|biomejs)/.* vitest vite jest jest-(cli|circus|runner|runtime)
      ts-jest babel-jest expect mocha chai sinon should ava tap tape uvu jasmine playwright supertest c8 nyc
      typescript tsx ts-node eslint prettier`,
    offlineEnv: { npm_config_update_notifier: "false", npm_config_fetch_retries: "0" },
    namingEnv,
    onceEnv,
    stoppedEarly: /ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|^Bailed out after \d|`--fail-fast` is on/m,
    // `node check` runs check.js.
    filesNamed: (word, command) =>
      command[0] === "node" && command[command.indexOf(word) - 1] !== "-m" ? [word, `${word}.js`] : undefined,
    settingsOf: (command, dir, listing) => (command.includes("vitest") ? viteSettings(dir, listing) : []),
  },
  packages,
  toolchain: {
    marks: ["include/node", "lib/node_modules", "tools/image"],
    secrets: ["etc/npmrc"],
    managers: { nodenv: "NODENV_ROOT", volta: "VOLTA_HOME" },
    variables: ["NODENV_VERSION"],
    // Yarn 2 and later ignore `HTTPS_PROXY`. They ignore `NO_PROXY` too, so a proxy elsewhere is left to the user's settings.
    proxyEnv: ({ hostname, origin }): Record<string, string> =>
      hostname === "127.0.0.1" ? { YARN_HTTPS_PROXY: origin } : {},
  },
  audit,
  suggest,
};

/** Vitest takes its settings from Vite's, unless it has its own. */
function viteSettings(dir: string, { files }: Listing): string[] {
  const names = (tool: string): string[] =>
    ["ts", "mts", "cts", "js", "mjs", "cjs"].map((extension) => join(dir, `${tool}.config.${extension}`));
  return names("vitest").some((path) => files.has(path)) ? [] : names("vite");
}

function suggest({ read, has, setup = "", env }: Project): Suggestions | undefined {
  const text = read("package.json");
  if (text === undefined) return undefined;
  const manifest = manifestOf(text);
  if (manifest instanceof Error)
    return { fault: `package.json is not valid JSON: ${oneLine(inert(manifest.message), 200)}` };
  const { scripts, dependencies, devDependencies } = manifest;
  const uses = (name: string): boolean => name in { ...dependencies, ...devDependencies };
  const locked = /^(?:if command -v )?(pnpm|yarn|bun)\b/.exec(setup)?.[1] ?? "npm";
  // Without Bun, the set-up installs with npm.
  const manager = locked === "bun" && !findProgram("bun", env) && findProgram("npm", env) ? "npm" : locked;
  const rewrites = (name: string): boolean =>
    rewritesFiles(name, (one) => scripts?.[one] && `${scripts[one]}`, ["pre", "post"]);
  const script = (...names: string[]): string | undefined => {
    const name = names.find(
      (one) => scripts?.[one] && !`${scripts[one]}`.includes("no test specified") && !rewrites(one),
    );
    // `bun test` is Bun's own runner, and not the script.
    if (name === "test") return manager === "bun" ? "bun run test" : `${manager} test`;
    // Yarn 2 and later have no --silent.
    return name && `${manager} run ${setup.includes("--immutable") ? "" : "--silent "}${name}`;
  };
  const own = (name: string, args: string): string | undefined => (uses(name) ? `npx --no -- ${args}` : undefined);
  const runner = own("vitest", "vitest run") ?? own("jest", "jest") ?? own("mocha", "mocha") ?? own("ava", "ava");
  const builtIn = manager === "bun" ? "bun test" : "node --test";
  const hasTests =
    has(/[._-]test\.[cm]?js$|(^|\/)test\/.*\.[cm]?js$/) || (manager === "bun" && has(/[._](test|spec)\.tsx?$/));
  const tests = script("test", "test:ci", "test:unit") ?? runner ?? (hasTests ? builtIn : undefined);
  return {
    tests,
    types:
      script("typecheck", "type-check", "check-types", "types") ??
      (read("tsconfig.json") && own("typescript", "tsc --noEmit")),
    lint: script("lint", "lint:check", "lint:ci"),
    coverage:
      own("@vitest/coverage-v8", "vitest run --coverage --coverage.reporter=text") ??
      own("jest", "jest --coverage --coverageReporters=text") ??
      own("c8", `c8 --all --reporter=text ${tests}`) ??
      (/\bnode\b.* --test\b/.test(scripts?.test ?? tests ?? "")
        ? "node --test --experimental-test-coverage"
        : undefined),
    coveragePattern: String.raw`[Aa]ll files\s*\|\s*([\d.]+)`,
    bench: script("bench", "benchmark"),
    sources: `${has(/^src\//) ? "src/" : ""}**/*.{js,jsx,mjs,cjs,ts,tsx}`,
    lintFile:
      own("eslint", "eslint --max-warnings 0 {}") ?? own("@biomejs/biome", "biome check --error-on-warnings {}"),
    installed: `node -p "require('./node_modules/{package}/package.json').version"`,
  };
}

function manifestOf(
  text: string,
): Partial<Record<"scripts" | "dependencies" | "devDependencies", Record<string, string>>> | Error {
  try {
    return JSON.parse(text.replace(/^\ufeff/, "")) ?? {};
  } catch (error) {
    return error as Error;
  }
}
