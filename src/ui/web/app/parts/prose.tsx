import { inert } from "../../../../sdk/words.ts";
import { blocksOf, type LinkTo } from "../../../view/markup.ts";
import { draw } from "./basics.tsx";

/** The text's headings rank below the page's own. */
const DEMOTED = { h1: "h3", h2: "h3", h4: "h3", h5: "h3", h6: "h3" };

/** A model's Markdown. A link leads only where `linkTo` says; any other is shown as it was written. */
export function Prose({ text, linkTo }: { text: string; linkTo?: LinkTo }) {
  return <div class="stack prose">{draw(blocksOf(inert(text), linkTo), DEMOTED)}</div>;
}
