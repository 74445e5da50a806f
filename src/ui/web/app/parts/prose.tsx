import type { ComponentChild } from "preact";
import { inert } from "../../../../sdk/words.ts";
import { type Block, blocksOf, type Span } from "../../../view/markup.ts";

/** A model's Markdown. A link leads only where `linkTo` says; any other is shown as it was written. */
export function Prose({ text, linkTo }: { text: string; linkTo?(to: string): string | undefined }) {
  const inline = (span: Span, at: number): ComponentChild => {
    if ("spans" in span) return <span.kind key={at}>{span.spans.map(inline)}</span.kind>;
    if (span.kind === "code") return <code key={at}>{span.text}</code>;
    if (span.kind !== "link") return span.text;
    const target = linkTo?.(span.to);
    if (!target) return `[${span.text}](${span.to})`;
    return (
      <a key={at} href={target}>
        {span.text}
      </a>
    );
  };
  const draw = (block: Block, at: number): ComponentChild => {
    switch (block.kind) {
      case "fence":
        return <pre key={at}>{block.text}</pre>;
      case "line":
        return block.spans.map(inline);
      case "paragraph":
        return <p key={at}>{block.spans.map(inline)}</p>;
      case "heading": {
        const Heading = block.level === 1 ? "h3" : "h4";
        return <Heading key={at}>{block.spans.map(inline)}</Heading>;
      }
      case "list": {
        const items = block.items.map((blocks, item) => <li key={item}>{blocks.map(draw)}</li>);
        if (block.start === undefined) return <ul key={at}>{items}</ul>;
        return (
          <ol key={at} start={block.start}>
            {items}
          </ol>
        );
      }
      case "table":
        return (
          <table key={at}>
            {block.rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((cell, column) => (
                  <td key={column}>{cell.map(inline)}</td>
                ))}
              </tr>
            ))}
          </table>
        );
    }
  };
  return <div class="prose">{blocksOf(inert(text)).map(draw)}</div>;
}
