// Joins the compiled CLI into a few files. Node takes longer to find and link hundreds of modules than to run them.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";

/** The packages of many files that nearly every command loads. All others stay where npm put them. */
const INLINED = ["commander", "picomatch", "smol-toml", "yaml", "zod"];
const REQUIRE =
  'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/** Prompts and scripts call `status` in a loop, so it has a bundle of its own, in the format that Node loads fastest. */
const ENTRY = `#!/usr/bin/env node
if (process.argv[2] === "status") require("./cli-status.cjs");
else import("./cli-main.js");
`;

/** The installed command is `pawl.cjs`. It, `cli.js` and their bundles lie side by side in `out`. */
export async function bundleCli(out) {
  const common = { entryPoints: [join(out, "cli.js")], absWorkingDir: join(out, ".."), bundle: true, platform: "node" };
  await Promise.all([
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
      plugins: [onlyStatus(out), inlining(out, 'require("node:url").pathToFileURL(__filename)')],
    }),
  ]);
  writeFileSync(join(out, "pawl.cjs"), ENTRY, { mode: 0o755 });
  writeFileSync(join(out, "cli.js"), '#!/usr/bin/env node\nimport "./cli-main.js";\n');
  writeFileSync(join(out, "cli.LICENSES.txt"), INLINED.map((name) => licenceOf(name, out)).join("\n\n"));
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
