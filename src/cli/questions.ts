import { inert } from "../sdk/words.ts";

export interface Questions {
  text(question: string, options: { guess?: string; optional?: boolean }): Promise<string | undefined>;
  /** All are chosen to begin with. */
  choose<Item>(question: string, items: Item[], label: (item: Item) => string): Promise<Item[]>;
  /** With `seconds`, the usual answer is taken if no key is pressed in that time. */
  confirm(question: string, usual: boolean, options?: { seconds?: number }): Promise<boolean>;
}

/** A person pressed Ctrl-C or Escape at a question. */
export class Cancelled extends Error {}

/** With `silent`, nobody is asked, and every answer is the one that would have been offered. */
export async function questions({ silent }: { silent: boolean }): Promise<Questions> {
  if (silent)
    return {
      text: async (_, { guess }) => guess,
      choose: async (_, items) => items,
      confirm: async (_, usual) => usual,
    };
  const clack = await import("@clack/prompts");
  const output = process.stderr;
  const answered = async <Answer>(asking: Promise<Answer | symbol>): Promise<Answer> => {
    const answer = await asking;
    if (clack.isCancel(answer)) throw new Cancelled("cancelled");
    return answer as Answer;
  };
  return {
    async text(message, { guess, optional }) {
      const validate = (value = ""): string | undefined =>
        optional || value.trim() ? undefined : "This one is needed.";
      return (
        (await answered<string>(clack.text({ message, initialValue: guess, validate, output }))).trim() || undefined
      );
    },
    async choose(message, items, label) {
      if (items.length === 0) return [];
      const options = items.map((item, value) => ({ value, label: inert(label(item)) }));
      const initialValues = options.map(({ value }) => value);
      const chosen = await answered<number[]>(
        clack.multiselect({ message, options, initialValues, required: false, output }),
      );
      return items.filter((_, index) => chosen.includes(index));
    },
    async confirm(question, initialValue, { seconds } = {}) {
      const unattended = new AbortController();
      const timer = seconds === undefined ? undefined : setTimeout(() => unattended.abort(), seconds * 1000);
      const stopTimer = (): void => clearTimeout(timer);
      process.stdin.once("keypress", stopTimer);
      const hint = seconds === undefined ? "" : ` (${initialValue ? "yes" : "no"} in ${seconds} s)`;
      const asking = clack.confirm({
        message: inert(question) + hint,
        initialValue,
        output,
        signal: unattended.signal,
      });
      await asking.finally(stopTimer);
      return unattended.signal.aborted ? initialValue : answered<boolean>(asking);
    },
  };
}
