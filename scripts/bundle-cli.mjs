// Joins the compiled CLI into a few files. Node takes longer to find and link hundreds of modules than to run them.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

/** The packages of many files that nearly every command loads. All others stay where npm put them. */
const INLINED = ["commander", "diff", "js-tokens", "picomatch", "smol-toml", "yaml", "zod"];
const REQUIRE =
  'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/**
 * Prompts and scripts call `status` in a loop, so it has a bundle of its own, compiled ahead. Another version of Node
 * refuses the compiled code, and reads the source.
 */
const ENTRY = `#!/usr/bin/env node
if (process.argv[2] === "status") {
  const { readFileSync } = require("node:fs");
  const filename = require.resolve("./cli-status.cjs");
  const cachedData = readFileSync(require.resolve("./cli-status.v8"));
  const script = new (require("node:vm").Script)(readFileSync(filename, "utf8"), { filename, cachedData });
  const seldomUsed = ["node:crypto", "node:fs/promises", "node:zlib"];
  const lazily = (name) => (seldomUsed.includes(name) ? new Proxy({}, { get: (_, key) => require(name)[key] }) : require(name));
  script.runInThisContext()(lazily, filename, (name) => import(name));
} else import("./cli-main.js");
`;

/** The installed command is `pawl.cjs`. It, `cli.js` and their bundles lie side by side in `out`. */
export async function bundleCli(out) {
  const common = { entryPoints: [join(out, "cli.js")], absWorkingDir: join(out, ".."), bundle: true, platform: "node" };
  const [, { outputFiles }] = await Promise.all([
    build({
      ...common,
      outdir: out,
      entryNames: "cli-main",
      chunkNames: "cli-[name]-[hash]",
      format: "esm",
      splitting: true,
      banner: { js: REQUIRE },
      plugins: [inlining(out, "import.meta.url")],
    }),
    build({
      ...common,
      outfile: join(out, "cli-status.cjs"),
      format: "cjs",
      minifyWhitespace: true,
      write: false,
      plugins: [onlyStatus(out), inlining(out, 'require("node:url").pathToFileURL(__filename)')],
    }),
  ]);
  writeCompiled(join(out, "cli-status"), outputFiles[0].text);
  writeFileSync(join(out, "pawl.cjs"), ENTRY, { mode: 0o755 });
  writeFileSync(join(out, "cli.js"), '#!/usr/bin/env node\nimport "./cli-main.js";\n');
  writeFileSync(join(out, "cli.LICENSES.txt"), INLINED.map((name) => licenceOf(name, out)).join("\n\n"));
}

/** Writes the bundle as one function, and V8's code for all of it. A script has no `import()`, so it is given one. */
function writeCompiled(name, bundle) {
  const source = `(function (require, __filename, __import) {${bundle.replace(/^#!.*/, "").replaceAll('import("', '__import("')}\n})`;
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  writeFileSync(`${name}.cjs`, source);
  writeFileSync(`${name}.v8`, script.createCachedData());
}

/** Each module still finds files from its own compiled place. `here` is the code for the bundle's address. */
function inlining(out, here) {
  return {
    name: "inlining",
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, ({ path }) => (INLINED.includes(path) ? undefined : { external: true }));
      build.onLoad({ filter: /\.js$/ }, ({ path }) => {
        if (!path.startsWith(`${out}/`)) return undefined;
        const url = `new URL(${JSON.stringify(relative(out, path))}, ${here}).href`;
        return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
      });
    },
  };
}

/** Whatever else is loaded on demand stays in its compiled file. */
function onlyStatus(out) {
  return {
    name: "only status",
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
        const file = relative(out, join(resolveDir, path));
        return kind === "dynamic-import" && file !== "cli/status.js"
          ? { path: `./${file}`, external: true }
          : undefined;
      });
    },
  };
}

export function licenceOf(name, out) {
  const folder = join(out, "../node_modules", name);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(folder, file), "utf8").trim()}`;
}
