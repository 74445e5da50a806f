export type Tone = "good" | "bad" | "warn" | "dim" | "bold";
/** Colours text, or does not. It is given only text that is already inert. */
export type Paint = (tone: Tone, text: string) => string;

export const TONES: Record<string, Tone> = {
  pass: "good",
  done: "good",
  failed: "bad",
  kept: "good",
  satisfied: "good",
  fail: "bad",
  error: "bad",
  rolled_back: "warn",
};

/** For a verdict's status, a lap's outcome, a unit's state or a stop. */
export function toneOfWord(word: string): Tone {
  return TONES[word] ?? "warn";
}
