// Runs the strategy in a process of its own, which learns each price only on its day.
import { position } from "./strategy.mjs";

const history = [];
process.on("message", (price) => {
  history.push(price);
  process.send(position(history));
});
