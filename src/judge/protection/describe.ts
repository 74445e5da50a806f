import { relative } from "node:path/posix";
import { isManifest, isRunnerSource, isSettings, isTest } from "../../ecosystems/conventions.ts";
import { SETTINGS_PARTS, TEST_PARTS } from "../../ecosystems/guards/parts.ts";
import { split } from "../../git/patterns.ts";
import { count, listed } from "../../sdk/words.ts";
import type { Protection } from "./protection.ts";

/** What is protected, in words, for the start of a run and for briefs. */
export interface Protected {
  fixed: string[];
  guarded: string[];
}

const described = new WeakMap<Protection, Promise<Protected>>();

export function describeProtection(protection: Protection): Promise<Protected> {
  const known = described.get(protection) ?? describe(protection);
  described.set(protection, known);
  return known;
}

async function describe(protection: Protection): Promise<Protected> {
  const { dir, protect, own, fixGuarded } = protection.rules;
  const { listing, fixed, guarded, settings, shadows, inlineTests } = protection.survey;
  const files = [...listing.files];
  const covered = files.filter((path) => protection.covers(path));
  const named = new Set([...fixed, ...guarded, ...settings.fixed, ...settings.guarded, ...shadows]);
  const others = covered.filter(
    (path) => !isTest(path) && (isSettings(path) || isRunnerSource(path) || named.has(path)),
  );

  const parts: string[] = [];
  const inPart = [...files.filter((path) => isManifest(path)), ...inlineTests];
  for (const path of inPart.filter((file) => !protection.covers(file) && !protection.lifted(file)).slice(0, 50)) {
    const text = (await listing.read(path)) ?? "";
    for (const guard of protection.guardsOf(path, [...SETTINGS_PARTS, ...TEST_PARTS]))
      parts.push(...[guard.describe?.(relative(dir, path), text) ?? []].flat());
  }

  const names = (paths: string[]): string[] => paths.map((path) => relative(dir, path));
  const some = (items: string[], most: number): string[] =>
    items.length > 0 ? [listed([...new Set(items)], most)] : [];
  const ofKind = (isFixed: boolean, more: string[]): string[] => {
    const pick = (paths: string[]): string[] => paths.filter((path) => protection.isFixed(path) === isFixed);
    const tests = pick(covered.filter(isTest));
    return [
      ...(tests.length > 2 ? [count(tests.length, "test file")] : names(tests)),
      ...some([...names(pick(others)), ...more], 6),
      ...(isFixed === Boolean(fixGuarded) ? some(parts, 3) : []),
    ];
  };
  const ownFiles = own.filter((path) => protection.isFixed(path) && protection.existed(path));
  return { fixed: ofKind(true, [...split(protect).plain, ...names(ownFiles)]), guarded: ofKind(false, []) };
}
