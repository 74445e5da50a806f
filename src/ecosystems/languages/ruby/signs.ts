import type { Signs } from "../../syntax/signs.ts";

export const signs: Signs = {
  underTest: /(?<=defined\?\(?:*)(RSpec|Minitest)|(?<=\bcaller\b.{0,80}\W)(spec|test)/,
  alwaysEqual: /(?<=def (==|eql\?)\(\w*\)\s*(= )?)true\b/,
  suppression: /(rubocop|standard):(disable|todo)/,
  swallowing: /\brescue( Exception| StandardError)?( => \w+)?\s*(\bnil\b|\bend\b)/,
};
