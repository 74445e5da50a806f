// An experiment, and no part of pawl: would an overlay's upper layer tell what a session changed sooner than git does?
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { manyFiles, median, stage } from "./stage.mjs";

const ROUNDS = 20;
const SANDBOX = ["--unshare-all", "--ro-bind", "/", "/"];
const EDITS = "echo lap >> src/0/0.txt";
/** As a build or a test run would. */
const READS = `cat src/*/* | wc -c; ${EDITS}`;

export default async function* overlay() {
  for (const size of [100, 20_000, 80_000]) {
    const { root, cwd, env, remove } = stage(manyFiles(size));
    const git = async (...args) => (await promisify(execFile)("git", args, { cwd, env })).stdout;
    let layers = 0;
    const newLayer = () => {
      const [upper, work] = ["upper", "work"].map((name) => join(root, `${name}-${layers++}`));
      for (const folder of [upper, work]) mkdirSync(folder);
      return { upper, mount: ["--overlay-src", cwd, "--overlay", upper, work, cwd] };
    };
    const session = (mount, ...argv) => execFileSync("bwrap", [...SANDBOX, ...mount, "--chdir", cwd, ...argv], { env });
    const ways = {
      async scan(script) {
        session(["--bind", cwd, cwd], "sh", "-c", script);
        return (await Promise.all([git("diff-files", "--name-only"), git("ls-files", "--others")])).join("");
      },
      async layer(script) {
        const { upper, mount } = newLayer();
        session(mount, "sh", "-c", script);
        return readdirSync(upper, { recursive: true }).join("\n");
      },
    };
    const compare = async (script, rounds) => {
      const times = { scan: [], layer: [] };
      for (let round = 0; round < rounds; round++) {
        for (const [name, way] of Object.entries(ways)) {
          const began = performance.now();
          if (!(await way(script)).includes("src/0/0.txt")) throw new Error(`the ${name} missed the change`);
          times[name].push(performance.now() - began);
        }
      }
      return `${median(times.layer).toFixed(0)} ms by overlay, ${median(times.scan).toFixed(0)} ms by git`;
    };
    yield { what: `edit and find it, ${size} files`, figure: await compare(EDITS, ROUNDS) };
    if (size === 20_000) {
      yield { what: "the same, reading every file", figure: await compare(READS, 5) };
      const rename = [process.execPath, "-e", 'fs.renameSync("src/1", "src/moved")'];
      const { stderr } = spawnSync("bwrap", [...SANDBOX, ...newLayer().mount, "--chdir", cwd, ...rename], { env });
      yield { what: "renaming a folder in an overlay", figure: `${stderr}`.match(/EXDEV/)?.[0] ?? "works" };
    }
    execFileSync("chmod", ["-R", "u+rwx", root]);
    remove();
  }
}
