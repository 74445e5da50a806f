// Draws docs/images/watch.svg: a real run with a scripted agent, as tmux shows it at 80x24. Build first.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const PASSING = [31, 36, 38, 29, 41, 44, 44, 46];
const MILLISECONDS = [412, 398, 371, 388, 305, 290, 262, 241];
const agent = `set -- ${PASSING.join(" ")}; shift $PAWL_LAP
echo '{"type":"usage","tokens":48000,"dollars":0.4'$PAWL_LAP'}'
echo '{"type":"tool","name":"edit","input":"src/lexer.ts"}'
[ $# -gt 0 ] || sleep 60
echo $1 > passing; set -- ${MILLISECONDS.join(" ")}; shift $PAWL_LAP; echo $1 > took`;
const FILES = {
  "pawl.yaml": JSON.stringify({
    goal: "Make the parser accept comments, and parse the corpus in under 200 ms.",
    agent: { command: agent },
    checks: { tests: "sh tests.sh", speed: { run: "sh bench.sh", score: "lower", target: 200 } },
    limits: { dollars: 10, time: "1h" },
  }),
  "tests.sh":
    'for n in $(seq 48); do [ $n -le $(cat passing) ] || printf "not "; echo "ok $n - case $n"; done; echo 1..48; exit 1',
  "bench.sh": "cat took",
  passing: `${PASSING[0]}`,
  took: `${MILLISECONDS[0]}`,
};
const WEIGHTS = { 1: ' font-weight="bold"', 2: ' opacity="0.55"' };
const COLOURS = { 31: "#ff7b72", 32: "#56d364", 33: "#e3b341" };
const [CELL, ROW, MARGIN] = [8.4, 19, 16];

async function capture() {
  const top = mkdtempSync(join(tmpdir(), "pawl-shot-"));
  const options = {
    cwd: join(top, "parser"),
    env: { PATH: process.env.PATH, HOME: top, LANG: "C.UTF-8" },
    encoding: "utf8",
  };
  mkdirSync(options.cwd);
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(options.cwd, name), text);
  execFileSync("git", ["init", "--quiet"], options);
  const tmux = (...args) => execFileSync("tmux", ["-u", "-S", join(top, "tmux"), "-f", "/dev/null", ...args], options);
  tmux("new-session", "-d", "-x", "80", "-y", "24", process.execPath, join(root, "dist/cli.js"), "run");
  while (!/lap 8 builder [2-9]s/.test(tmux("capture-pane", "-p"))) await setTimeout(200);
  const screen = tmux("capture-pane", "-p", "-e");
  execFileSync(process.execPath, [join(root, "dist/cli.js"), "stop"], options);
  rmSync(top, { recursive: true, maxRetries: 5 });
  return screen;
}

/** Every word is placed by its column, so that the picture holds in any monospace font. */
function draw(screen) {
  let [fill, weight] = [undefined, "0"];
  const rows = screen
    .trimEnd()
    .split("\n")
    .map((line, row) => {
      let column = 0;
      return line.split("\x1b[").map((piece, index) => {
        const end = index === 0 ? -1 : piece.indexOf("m");
        for (const code of index === 0 ? [] : piece.slice(0, end).split(";")) {
          if (code.length === 1) weight = code;
          if (code.length > 1 || code === "0") fill = COLOURS[code];
        }
        const [text, from] = [piece.slice(end + 1), column];
        column += text.length;
        return [...text.matchAll(/\S+/g)].map(({ 0: word, index: at }) => {
          const place = `x="${(MARGIN + (from + at) * CELL).toFixed(1)}" y="${MARGIN + 14 + row * ROW}"`;
          const style = `${fill ? ` fill="${fill}"` : ""}${WEIGHTS[weight] ?? ""}`;
          const safe = word.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
          return `<text ${place} textLength="${(word.length * CELL).toFixed(1)}"${style}>${safe}</text>`;
        });
      });
    });
  const [width, height] = [80 * CELL + 2 * MARGIN, 24 * ROW + 2 * MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" fill="#e6edf3" font-size="14" font-family="ui-monospace, Menlo, 'DejaVu Sans Mono', Consolas, monospace">
<title>pawl watch</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${rows.map((row) => row.flat().join("")).join("\n")}
</svg>
`;
}

mkdirSync(join(root, "docs/images"), { recursive: true });
writeFileSync(join(root, "docs/images/watch.svg"), draw(await capture()));
