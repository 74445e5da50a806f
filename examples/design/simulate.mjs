// An aluminium heat sink under a fan, with each fin solved by finite differences. It prints the mass in grams.
// The model is a simple one, for this example: build nothing from it.
import { readFileSync } from "node:fs";

/** Lengths are in millimetres. */
const BOUNDS = { fins: [2, 40], height: [5, 60], thickness: [0.8, 5], base: [2, 12] };
const [WIDTH, NARROWEST_GAP] = [80, 2];
const [WATTS, AIR, HOTTEST] = [65, 25, 70];
const [CONDUCTIVITY, DENSITY] = [205, 0.0027];
const CELLS = 200;

function refuse(why) {
  console.error(why);
  process.exit(1);
}

const design = JSON.parse(readFileSync("design.json", "utf8"));
for (const [name, [low, high]] of Object.entries(BOUNDS))
  if (typeof design[name] !== "number" || design[name] < low || design[name] > high)
    refuse(`${name} has to be from ${low} to ${high}`);
const { fins, height, thickness, base } = design;
const gap = (WIDTH - fins * thickness) / (fins - 1);
if (!Number.isInteger(fins) || gap < NARROWEST_GAP) refuse(`it needs whole fins, at least ${NARROWEST_GAP} mm apart`);

// Conductances are in watts a kelvin. Narrow gaps choke the air.
const transfer = 45 * (1 - Math.exp(-gap / 3));
const along = (CONDUCTIVITY * thickness * WIDTH * CELLS) / height / 1000;
const toAir = (transfer * 2 * WIDTH * height) / CELLS / 1e6;
let fin = 0;
for (let cell = 0; cell < CELLS; cell++) fin = 1 / (1 / along + 1 / (toAir + fin));
const spreading = 0.05 + 90 / (CONDUCTIVITY * base);
const chip = AIR + WATTS * (spreading + 1 / (fins * fin));

if (chip > HOTTEST) refuse(`the chip reaches ${chip.toFixed(1)} °C`);
console.error(`the chip reaches ${chip.toFixed(1)} °C`);
console.log((DENSITY * WIDTH * (WIDTH * base + fins * height * thickness)).toFixed(1));
