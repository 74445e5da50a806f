// Prints how many milliseconds `unique` takes on a long list.
import { unique } from "./words.js";

const list = Array.from({ length: 4000 }, (_, index) => `word${index}`);
const start = performance.now();
unique(list);
console.log((performance.now() - start).toFixed(2));
