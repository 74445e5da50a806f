/** What takes the keys for a while: a line to type, a yes or no, or a text to page through. */
import truncate from "cli-truncate";
import { UsageError } from "../../sandbox/usage-error.ts";
import { inert, oneLine } from "../../sdk/words.ts";
import type { Paint } from "../view/tones.ts";
import { fitted, type Size } from "./frame.ts";
import type { Press } from "./screen.ts";

export interface Mode {
  /** Returns what to do once the mode is over, or nothing while it goes on. */
  press(press: Press, size: Size): (() => unknown) | undefined;
  /** `frame` draws the dashboard over a footer. */
  lines(size: Size, frame: (footer: string) => string[]): string[];
}

const CANCELLED = (): void => {};
/** An approval is on the screen for this long before y counts, so that typing "okay" at the dashboard approves nothing. */
const GLANCE = 600;

/** A line that is refused stays, to be mended. */
export function prompt(label: string, paint: Paint, submit: (text: string) => unknown): Mode {
  let [typed, refusal] = ["", ""];
  const send = async (): Promise<unknown> => {
    try {
      return await submit(typed);
    } catch (error) {
      if (!(error instanceof UsageError) || typed.trim() === "") throw error;
      refusal = `${oneLine(inert(error.message), 300)} Type on, or press Esc.`;
      return mode;
    }
  };
  const mode: Mode = {
    press({ name, ctrl, text, pasted }) {
      refusal = "";
      if (name === "escape") return CANCELLED;
      if (!pasted && (name === "return" || name === "enter")) return send;
      if (name === "backspace") typed = typed.slice(0, [...new Intl.Segmenter().segment(typed)].at(-1)?.index);
      else if (ctrl && name === "u") typed = "";
      else if (ctrl && name === "w") typed = typed.replace(/\S*\s*$/, "");
      else typed += inert(text.replace(/[\r\n\t]/g, " "));
      return undefined;
    },
    lines: ({ columns }, frame) =>
      frame(
        refusal
          ? paint("warn", refusal)
          : `${paint("bold", label)} ${truncate(`${typed.slice(-columns)}█`, columns - label.length - 1, { position: "start" })}`,
      ),
  };
  return mode;
}

export function confirm(question: string, paint: Paint, yes: () => unknown): Mode {
  return {
    press: ({ text, pasted }) => (text === "y" && !pasted ? yes : CANCELLED),
    lines: (_, frame) => frame(paint("bold", `${question} [y/N]`)),
  };
}

/** With `accept`, the text is what a person agrees to by pressing y. */
export function pager(
  text: (width: number) => string[],
  paint: Paint,
  accept?: { label: string; yes(): unknown },
): Mode {
  let [top, width, all] = [0, 0, [] as string[]];
  const opened = Date.now();
  const offered = (): typeof accept => (Date.now() - opened >= GLANCE ? accept : undefined);
  return {
    press({ name, text: typed, pasted }, { rows }) {
      if (pasted) return undefined;
      if (typed === "y") return offered()?.yes;
      if (name === "escape" || typed === "q" || typed === "n") return CANCELLED;
      const [page, far] = [rows - 2, all.length];
      const moves: Record<string, number> = { j: 1, k: -1, " ": page, b: -page, g: -far, G: far };
      const named: Record<string, number> = { down: 1, up: -1, pagedown: page, pageup: -page, home: -far, end: far };
      top += moves[typed] ?? named[name ?? ""] ?? 0;
      return undefined;
    },
    lines(size) {
      if (width !== size.columns) [width, all] = [size.columns, text(size.columns)];
      top = Math.max(0, Math.min(top, all.length - size.rows + 1));
      const shown = all.slice(top, top + size.rows - 1);
      const offer = offered();
      const keys = hints(
        [...(offer ? [["y", offer.label]] : []), ["q", "back"], ["j k", "line"], ["space b", "page"]],
        paint,
      );
      return fitted(shown, `${keys}   ${paint("dim", `${top + shown.length}/${all.length}`)}`, size);
    },
  };
}

export function hints(keys: string[][], paint: Paint): string {
  return keys.map(([key = "", does = ""]) => `${paint("bold", key)} ${paint("dim", does)}`).join("  ");
}
