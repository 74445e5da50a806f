import type { Recipient, Settings } from "./settings.ts";

export function isWebhook(text: string): boolean {
  return /^\s*https?:\/\//i.test(text);
}

export function recipientsOf({ notify = [] }: Settings): Recipient[] {
  const inFull = (text: string): Recipient => (isWebhook(text) ? { url: text } : { command: text });
  return [notify].flat().map((given) => (typeof given === "string" ? inFull(given) : given));
}
