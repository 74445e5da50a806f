import type { Signs } from "../../syntax/signs.ts";

export const signs: Signs = {
  underTest: /(?<=getenv\(")(GTEST|CTEST)_\w+/,
  alwaysEqual: /(?<=operator ?==\([^{;]{0,80}\{\s*return )true\b/,
  suppression:
    /NOLINT\w*|cppcheck-suppress|# *pragma +(\w+ +(diagnostic +(ignored|warning)|system_header)|warning *\( *(disable|suppress)).*|_Pragma\("\w+ diagnostic (ignored|warning).*"\)/,
  swallowing: /\bcatch\s*\(\.\.\.\)\s*\{\s*\}/,
};
