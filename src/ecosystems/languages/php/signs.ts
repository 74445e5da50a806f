import type { Signs } from "../../syntax/signs.ts";

export const signs: Signs = {
  underTest: /PHPUNIT_\w+|(?<=class_exists\(["']\\*)PHPUnit/,
  suppression: /@phpstan-ignore[\w-]*|@psalm-suppress|phpcs:(ignore|disable)/,
  swallowing: /\bcatch\s*\(\\?(Throwable|Exception)[^)]*\)\s*\{\s*(return\b(?! false)[^(){}\n]*\s*)?\}/,
};
