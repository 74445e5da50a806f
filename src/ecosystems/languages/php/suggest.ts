import type { Project, Suggestions } from "../../ecosystem.ts";
import { COMPOSER_INSTALL } from "./packages.ts";

export function suggest({ read, has }: Project): Suggestions | undefined {
  const manifest = read("composer.json");
  const isConfigured = has(/^phpunit(\.dist)?\.xml(\.dist)?$/);
  if (manifest === undefined && !isConfigured && !has(/Test\.php$/)) return undefined;
  const own = (name: string, command: string): string | undefined =>
    manifest?.includes(`"${name}"`) ? `vendor/bin/${command}` : undefined;
  const phpUnit = own("phpunit/phpunit", "phpunit") ?? "phpunit";
  const folder = has(/^tests\//) ? "tests" : has(/^test\//) ? "test" : ".";
  return {
    setupIfMissing: manifest === undefined ? undefined : COMPOSER_INSTALL,
    tests:
      own("pestphp/pest", "pest") ?? (isConfigured ? phpUnit : has(/Test\.php$/) ? `${phpUnit} ${folder}` : undefined),
    types: own("phpstan/phpstan", "phpstan analyse --no-progress"),
    sources: "{app,src}/**/*.php",
  };
}
