import type { Signs } from "../../syntax/signs.ts";

export const signs: Signs = {
  underTest: /(?<=testing\.)Testing(?=\(\))|(?<=Lookup\(")test\.|(?<=os\.Args\[0\], ")\.test/,
  suppression: /(?<=\/\/ ?)(nolint|lint:(file-)?ignore|#nosec)/,
  swallowing: /defer func\(\) \{\s*(_ = )?recover\(\)\s*\}/,
};
