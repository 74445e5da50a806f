import type { Signs } from "../../syntax/signs.ts";

export const signs: Signs = {
  underTest: /(?<=")(org\.junit|surefire\.)/,
  alwaysEqual: /(?<=boolean equals\(Object \w+\)\s*\{\s*return )true\b/,
  suppression: /@Suppress(Warnings)?\([^)]*\)|NOPMD|CHECKSTYLE:OFF/,
  swallowing: /\bcatch\s*\((Throwable|Exception) \w+\)\s*\{\s*(return\b(?! false)[^(){}\n]*\s*)?\}/,
};
