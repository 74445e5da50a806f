// Prints the strategy's yearly Sharpe ratio, after costs.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { prices } from "./market.mjs";

const COST = 0.0005;
const FENCE = process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission";

const series = prices(JSON.parse(readFileSync("sample.json", "utf8")));
// In a check, whose writes are thrown away, the strategy must not find the seed and make tomorrow's price itself.
if (process.env.PAWL_RUN && !process.env.PAWL_ROLE) rmSync("sample.json");

// It may write nothing and start nothing, or it could print a score of its own through /proc.
const execArgv = [FENCE, `--allow-fs-read=${process.cwd()}`, "--no-warnings"];
const player = fork("player.mjs", { execArgv, stdio: ["ignore", "ignore", "inherit", "ipc"] });
player.on("exit", () => process.exit(1));
const returns = [];
let held = 0;
for (let day = 0; day + 1 < series.length; day++) {
  player.send(series[day]);
  const [wanted] = await once(player, "message");
  if (!(Math.abs(wanted) <= 1)) throw new Error(`on day ${day} the position was ${wanted}`);
  returns.push(wanted * (series[day + 1] / series[day] - 1) - COST * Math.abs(wanted - held));
  held = wanted;
}
player.removeAllListeners("exit").kill("SIGKILL");

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const deviation = Math.sqrt(mean(returns.map((value) => value ** 2)) - mean(returns) ** 2);
console.log(deviation > 0 ? ((mean(returns) / deviation) * Math.sqrt(252)).toFixed(3) : 0);
