import { existsSync, readFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { dirname, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { BuildFailure, Plugin } from "esbuild";
import { digest } from "../git/digest.ts";
import type { Started } from "../journal/events.ts";
import { UsageError } from "../sandbox/usage-error.ts";

/** A workflow with all that it imports, pawl's own runtime included, as one script. */
export interface Bundle {
  code: string;
  /** Its source map, with absolute paths. */
  map?: string;
  /** The user's files that went into it. */
  inputs: string[];
}

const LARGEST = 2 * 1024 * 1024;
const TOP_LEVEL_AWAIT = "a workflow file cannot await as it loads. Move this into the workflow's function.";
const here = fileURLToPath(import.meta.url);

/** A module that goes into bundles: source in a checkout under test, and compiled otherwise. */
function runtimeModule(name: string): string {
  return resolve(dirname(here), "..", name + extname(here));
}

/** The loop behind pawl.yaml. The build makes it ahead of time, so that an ordinary run never starts esbuild. */
export const PREBUILT_LOOP = resolve(dirname(here), "loop.bundle.js");

export async function loopBundle(): Promise<Bundle> {
  if (existsSync(PREBUILT_LOOP)) return { code: readFileSync(PREBUILT_LOOP, "utf8"), inputs: [] };
  return { code: (await bundleWorkflow(runtimeModule("workflows/configured"))).code, inputs: [] };
}

/** The bundle in a run's folder. */
export function pinnedBundle(dir: string, { bundle, run }: Started): Pick<Bundle, "code" | "map"> {
  const path = join(dir, "bundle.js");
  const code = readFileSync(path, "utf8");
  if (digest(code) !== bundle)
    throw new UsageError(`${path} is not the workflow that the run began with. Go on with: pawl run --from ${run}`);
  return { code, map: existsSync(`${path}.map`) ? readFileSync(`${path}.map`, "utf8") : undefined };
}

/** They share esbuild's one process, so only the last to finish may end it. */
let building = 0;

export async function bundleWorkflow(file: string): Promise<Bundle> {
  const { build, stop } = await import("esbuild");
  building++;
  const entry = [
    `import { programOf } from ${JSON.stringify(runtimeModule("sdk/runtime/program"))};`,
    `import * as file from ${JSON.stringify(file)};`,
    "globalThis.pawlProgram = programOf(file.default, globalThis.pawlWorld);",
  ];
  try {
    const { outputFiles, metafile } = await build({
      stdin: { contents: entry.join("\n"), resolveDir: dirname(file) },
      absWorkingDir: "/",
      outfile: "/bundle.js",
      bundle: true,
      format: "iife",
      platform: "neutral",
      mainFields: ["module", "main"],
      target: "es2022",
      // Also drops esbuild's comments, which hold this machine's paths.
      minifyWhitespace: true,
      sourcemap: "external",
      sourceRoot: "/",
      sourcesContent: false,
      metafile: true,
      write: false,
      logLevel: "silent",
      plugins: [imports],
    });
    const [map, code = ""] = [".map", ".js"].map(
      (ending) => outputFiles.find(({ path }) => path.endsWith(ending))?.text,
    );
    if (code.length > LARGEST)
      throw new UsageError(`${file} bundles to more than 2 MB. Import less, and do heavy work in run.exec.`);
    const inputs = Object.keys(metafile.inputs).map((path) => resolve("/", path));
    return { code, map, inputs: inputs.filter((path) => isUsers(path) && existsSync(path)) };
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    const place = ({ location }: (typeof errors)[number]): string =>
      location ? `${resolve("/", location.file)}:${location.line}:${location.column + 1}` : file;
    throw new UsageError(
      errors
        .slice(0, 10)
        .map(
          (problem) =>
            `${place(problem)}  ${problem.text.startsWith("Top-level await") ? TOP_LEVEL_AWAIT : problem.text}`,
        )
        .join("\n"),
      { located: Boolean(errors[0]?.location) },
    );
  } finally {
    if (--building === 0) await stop();
  }
}

export function isUsers(path: string): boolean {
  return (
    !["sdk", "workflows"].some((folder) => path.startsWith(`${resolve(dirname(here), "..", folder)}/`)) &&
    !path.includes("/node_modules/") &&
    !path.endsWith("<stdin>")
  );
}

const imports: Plugin = {
  name: "pawl",
  setup(build) {
    build.onResolve({ filter: /^pawl$/ }, () => ({ path: runtimeModule("workflows/index") }));
    build.onResolve({ filter: new RegExp(`^(node:.*|${builtinModules.join("|")})$`) }, ({ path }) => ({
      errors: [
        {
          text: `a workflow is replayed, so it cannot import "${path}". Reach files and processes through run.exec or run.act.`,
        },
      ],
    }));
    // zod comes with pawl, so that typed output needs nothing installed in the project.
    build.onResolve({ filter: /^zod(\/|$)/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData) return undefined;
      const own = await build.resolve(path, { kind, resolveDir, pluginData: true });
      return own.errors.length === 0 ? own : build.resolve(path, { kind, resolveDir: dirname(here), pluginData: true });
    });
  },
};
