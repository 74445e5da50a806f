import type { Signs } from "../../syntax/signs.ts";
import { either } from "../../syntax/test-syntax.ts";

export const signs: Signs = {
  underTest:
    /\b(JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|npm_lifecycle_event)\b|(?<=NODE_ENV\W+|(stack|argv)\b.{0,80}\W)(test|spec|mocha|jest)|(?<=typeof |global(This)?\.)(describe|it|jest|expect)\b/,
  // Jest's, Vitest's and Chai's matchers live where no hook can watch them.
  patching: either(
    /(?<=\b(assert(\/strict)?["')]{0,2}(\.strict)?|Assertion\.prototype)\.)\w+(?= *=[^=])/,
    /\bto(Be(CloseTo|Truthy|Falsy|Null)?|(Strict)?Equal|Throw(Error)?|Contain|Match(Object)?|HaveLength)(?=["']? *[(:,}])(?<=\.extend\([\s\S]{0,600}[{,] *\n?[ \t]*["']?\w+)/,
    /(?<=\.(overwrite|add)Method\(["'])(equals?|eql|throws?|include)\b/,
  ),
  alwaysEqual: /(?<=\b(equals|asymmetricMatch)\b[^;{]{0,30}(\{\s*return|=>) )true\b/,
  suppression:
    /eslint-disable[\w-]*|@ts-(ignore|nocheck|expect-error)|biome-ignore[\w-]*|oxlint-disable[\w-]*|deno-lint-ignore|(istanbul|[cv]8) ignore| as any\b(?!\[)/,
  swallowing:
    /\bcatch\s*(\(\w*\))?\s*\{\s*(\/\/.*\n\s*)?(return\b(?! false)[^(){}\n]*\s*)?\}|\.catch\(\(\w*\) => (\{\s*\}|undefined|null)\)/,
};
