import type { Signs } from "../../syntax/signs.ts";

export const signs: Signs = {
  underTest: /(?<=cfg!\()test\b/,
  alwaysEqual: /(?<=fn eq\([^{]{0,60}\{\s*)true\b/,
  suppression: /#!?\[(allow|expect)\([^\]]*\]/,
};
