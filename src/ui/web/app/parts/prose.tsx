import { inert } from "../../../../sdk/words.ts";
import { blocksOf, type Span } from "../../../view/markup.ts";

/** A model's Markdown. A link leads only where `linkTo` says; any other is shown as it was written. */
export function Prose({ text, linkTo }: { text: string; linkTo?(to: string): string | undefined }) {
  const inline = (spans: Span[]) =>
    spans.map((span, at) => {
      if (span.kind === "code") return <code key={at}>{span.text}</code>;
      if (span.kind === "strong") return <strong key={at}>{span.text}</strong>;
      if (span.kind !== "link") return span.text;
      const target = linkTo?.(span.to);
      return target ? (
        <a key={at} href={target}>
          {span.text}
        </a>
      ) : (
        `[${span.text}](${span.to})`
      );
    });
  return (
    <div class="prose">
      {blocksOf(inert(text)).map((block, at) => {
        if (block.kind === "fence") return <pre key={at}>{block.text}</pre>;
        if (block.kind === "paragraph") return <p key={at}>{inline(block.spans)}</p>;
        if (block.kind === "heading") {
          const Heading = block.level === 1 ? "h3" : "h4";
          return <Heading key={at}>{inline(block.spans)}</Heading>;
        }
        if (block.kind === "list")
          return (
            <ul key={at}>
              {block.items.map(({ nested, spans }, item) => (
                <li key={item} class={nested ? "nested" : undefined}>
                  {inline(spans)}
                </li>
              ))}
            </ul>
          );
        return (
          <table key={at}>
            {block.rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((cell, column) => (
                  <td key={column}>{inline(cell)}</td>
                ))}
              </tr>
            ))}
          </table>
        );
      })}
    </div>
  );
}
