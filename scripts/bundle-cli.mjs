// Joins the compiled CLI into a few files. Node takes longer to find and link hundreds of modules than to run them.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";

/** The packages of many files that nearly every command loads. All others stay where npm put them. */
const INLINED = ["commander", "picomatch", "smol-toml", "yaml", "zod"];
const REQUIRE =
  'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/** The entry and its chunks lie side by side in `out`, and each module still finds files from its own compiled place. */
export async function bundleCli(out) {
  const inlining = {
    name: "inlining",
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, ({ path }) => (INLINED.includes(path) ? undefined : { external: true }));
      build.onLoad({ filter: /\.js$/ }, ({ path }) => {
        if (!path.startsWith(`${out}/`)) return undefined;
        const url = `new URL(${JSON.stringify(relative(out, path))}, import.meta.url).href`;
        return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
      });
    },
  };
  await build({
    entryPoints: [join(out, "cli.js")],
    absWorkingDir: join(out, ".."),
    outdir: out,
    chunkNames: "cli-[name]-[hash]",
    allowOverwrite: true,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    banner: { js: REQUIRE },
    plugins: [inlining],
    logLevel: "warning",
  });
  writeFileSync(join(out, "cli.LICENSES.txt"), INLINED.map((name) => licenceOf(name, out)).join("\n\n"));
}

export function licenceOf(name, out) {
  const folder = join(out, "../node_modules", name);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(folder, file), "utf8").trim()}`;
}
