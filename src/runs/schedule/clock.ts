import { Cron } from "croner";
import { UsageError } from "../../sandbox/usage-error.ts";

/** When a schedule ticks. */
export class Clock {
  readonly expression: string;
  readonly zone: string;
  readonly #cron: Cron;

  constructor(expression: string, zone = Intl.DateTimeFormat().resolvedOptions().timeZone) {
    this.expression = expression.trim();
    try {
      this.zone = new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions().timeZone;
    } catch {
      throw new UsageError(`--tz names no time zone: "${zone}". Give one such as Europe/Paris or UTC.`);
    }
    try {
      // Croner would take text with a colon for a single date.
      if (expression.includes(":")) throw new Error("it holds a colon");
      this.#cron = new Cron(this.expression, { timezone: this.zone });
      if (!this.#cron.nextRun()) throw new Error("no date fits it");
    } catch (error) {
      const why = (error as Error).message.replace(/^CronPattern: |\.$/g, "");
      throw new UsageError(`"${expression}" is not a cron expression: ${why}. Quote one such as "0 3 * * *".`);
    }
  }

  /** The first tick after a moment. */
  after(moment: number): number {
    return this.#cron.nextRun(new Date(moment))?.getTime() ?? Number.POSITIVE_INFINITY;
  }

  /** `2026-03-29 03:00:00`, in the schedule's zone. */
  show(moment: number): string {
    return new Date(moment).toLocaleString("sv-SE", { timeZone: this.zone });
  }
}
