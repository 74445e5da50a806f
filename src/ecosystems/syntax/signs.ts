/** What to look for in the language's ordinary code. What a pattern matches is replaced to see whether the checks need it. */
export interface Signs {
  /** A name or a string by which code can tell that a test is running it. */
  underTest?: RegExp;
  /** The `true` of a comparison that accepts anything. */
  alwaysEqual?: RegExp;
  /** The name of an assertion, where something is assigned to it. */
  patching?: RegExp;
  /** A comment or an attribute that silences a linter or a type checker. */
  suppression?: RegExp;
  /** A handler that catches every error and does nothing. */
  swallowing?: RegExp;
}
