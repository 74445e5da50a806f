import type { StoredRun } from "../../engine/stored-run.ts";
import { inert, oneLine } from "../../sdk/words.ts";
import { withReplies } from "../view/requests.ts";
import type { RunState } from "../view/state.ts";
import type { Paint } from "../view/tones.ts";
import { type ActionContext, actionsAt } from "./actions.ts";
import { frameOf } from "./frame.ts";
import { hints, type Mode } from "./modes.ts";
import { type Press, Screen } from "./screen.ts";

export interface DashboardOptions {
  run: StoredRun;
  /** The caller keeps this, `told` and `live` up to date. */
  state: RunState;
  told: string[];
  live(): boolean;
  env: NodeJS.ProcessEnv;
  paint: Paint;
  /** Ctrl-C, and with `quits` also q. */
  leave(): void;
  quits: boolean;
}

const FRAME = 250;
const REMARK = 6000;

/** A run on the whole terminal, with keys to steer it. Nothing that goes wrong here reaches the run. */
export class Dashboard {
  readonly #options: DashboardOptions;
  readonly #screen: Screen;
  readonly #timer: NodeJS.Timeout;
  #mode?: Mode;
  #remark = { text: "", until: 0 };
  #requestShown = 0;
  /** Keys are handled in order, though some take a moment. */
  #keys = Promise.resolve();
  #open = true;

  constructor(options: DashboardOptions) {
    this.#options = options;
    this.#screen = new Screen(this.#pressed, this.#draw);
    this.#timer = setInterval(this.#draw, FRAME);
    this.#draw();
  }

  close(): void {
    this.#open = false;
    clearInterval(this.#timer);
    this.#screen.close();
  }

  get #context(): ActionContext {
    const { run, env, paint, live } = this.#options;
    const state = withReplies(run, this.#options.state);
    const { open } = state.ledger.requests;
    return { run, state, env, paint, live: live() && !state.stop, request: open[this.#requestShown % open.length] };
  }

  readonly #pressed = (press: Press): void => {
    const handle = async (): Promise<void> => this.#show(await this.#handle(press));
    if (press.ctrl && press.name === "c") this.#options.leave();
    else this.#keys = this.#keys.then(handle).catch((error: Error) => this.#show(error.message));
  };

  #handle(press: Press): unknown {
    this.#remark.until = 0;
    if (this.#mode) {
      const then = this.#mode.press(press, this.#screen.size);
      if (then) this.#mode = undefined;
      return then?.();
    }
    if (press.pasted) return undefined;
    if (press.name === "tab") this.#requestShown++;
    if (press.text === "q" && this.#options.quits) return this.#options.leave();
    return actionsAt(this.#context)
      .find(({ key }) => key === press.text)
      ?.act();
  }

  #show(result: unknown): void {
    if (typeof result === "string") this.#remark = { text: oneLine(inert(result), 300), until: Date.now() + REMARK };
    else if (result) this.#mode = result as Mode;
    this.#draw();
  }

  readonly #draw = (): void => {
    if (!this.#open) return;
    const { size } = this.#screen;
    try {
      const [context, now] = [this.#context, Date.now()];
      const frame = (footer: string): string[] =>
        frameOf({ ...context, now }, size, { request: context.request, told: this.#options.told, footer });
      this.#screen.draw(this.#mode ? this.#mode.lines(size, frame) : frame(this.#footer(context, now)));
    } catch (error) {
      this.#screen.draw([inert(`The dashboard cannot be drawn: ${(error as Error).message}`)]);
    }
  };

  #footer(context: ActionContext, now: number): string {
    if (now < this.#remark.until) return context.paint("warn", this.#remark.text);
    const keys = [
      ...actionsAt(context).map(({ key, label }) => [key, label]),
      ...(context.state.ledger.requests.open.length > 1 ? [["tab", "next"]] : []),
      ...(this.#options.quits ? [["q", "quit"]] : []),
    ];
    // The way out stays in view on a narrow screen.
    const width = (): number => hints(keys, (_, text) => text).length;
    while (keys.length > 2 && width() > this.#screen.size.columns) keys.splice(-2, 1);
    return hints(keys, context.paint);
  }
}
