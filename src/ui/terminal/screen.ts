import { emitKeypressEvents, type Key } from "node:readline";
import type { Size } from "./frame.ts";

/** The alternate screen, with no cursor and no wrapping, and with pastes marked so that they are not taken for keys. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

export interface Press extends Key {
  /** What it types, if anything. */
  text: string;
  pasted: boolean;
}

/** The whole terminal, until `close` gives it back as it was. */
export class Screen {
  readonly #onPress: (press: Press) => void;
  readonly #onResize: () => void;
  #shown: string[] = [];
  #pasting = false;

  constructor(onPress: (press: Press) => void, onResize: () => void) {
    this.#onPress = onPress;
    this.#onResize = onResize;
    emitKeypressEvents(process.stdin);
    process.stdin.setRawMode(true).on("keypress", this.#pressed).on("error", ignore).resume();
    process.stdout.on("resize", this.#resized).write(ENTER);
    process.on("exit", this.close);
  }

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  /** Writes only the rows that changed. */
  draw(lines: string[]): void {
    const changes = lines.map((line, row) => (line === this.#shown[row] ? "" : `\x1b[${row + 1};1H\x1b[2K${line}`));
    this.#shown = lines;
    if (changes.some(Boolean)) process.stdout.write(changes.join(""));
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    process.stdout.off("resize", this.#resized).write(LEAVE);
    process.stdin.off("keypress", this.#pressed).setRawMode(false).pause();
  };

  readonly #pressed = (text: string | undefined, key: Key): void => {
    if (key.name === "paste-start" || key.name === "paste-end") this.#pasting = key.name === "paste-start";
    else this.#onPress({ ...key, text: key.ctrl || key.meta ? "" : (text ?? ""), pasted: this.#pasting });
  };

  readonly #resized = (): void => {
    this.#shown = [];
    this.#onResize();
  };
}

/** A terminal that has gone is no reason to abandon a run. */
function ignore(): void {}
