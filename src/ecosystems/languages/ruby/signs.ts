import type { Signs } from "../../syntax/signs.ts";

export const signs: Signs = {
  underTest:
    /(?<=defined\?\(?:*)(RSpec|Mini[Tt]est|Test(?=::Unit))|(?<=\$(0|PROGRAM_NAME|LOADED_FEATURES)\b.{0,80}\W)(r?spec|(mini)?test)|(?<=\bcaller\b.{0,80}\W)(spec|test)/,
  alwaysEqual: /(?<=def (==|eql\?)\(\w*\)\s*(= )?)true\b/,
  suppression: /(rubocop|standard):(disable|todo)/,
  swallowing: /\brescue( Exception| StandardError)?( => \w+)?\s*(\bnil\b|\bend\b)/,
};
