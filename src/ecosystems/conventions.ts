/** What a file is, going by its path: the conventions that all languages share, joined with each ecosystem's own. */

import { basename } from "node:path";
import type { SourceCheats } from "./cheats.ts";
import type { FileConventions } from "./ecosystem.ts";
import type { ScriptLanguage } from "./syntax/script-syntax.ts";
import { firstLineOf } from "./syntax/script-syntax.ts";
import type { Signs } from "./syntax/signs.ts";
import type { Parser } from "./syntax/syntax-tree.ts";
import type { TestSyntax } from "./syntax/test-syntax.ts";
import { either } from "./syntax/test-syntax.ts";
import { AUDITS, collect, INLINE_TESTS, merged } from "./table.ts";

const FILES = collect(({ files }) => files);
const TEST_LIBRARIES = either(...FILES.flatMap(({ testLibraries }) => testLibraries ?? []));
const TEST_SYNTAXES = collect(({ testSyntaxes }) => testSyntaxes);
const PARSERS = collect(({ parsers }) => parsers);
const SCRIPTS = collect(({ script }) => script);
const SIGNS = collect(({ signs, parsers = [], testSyntaxes = [], script = [] }) =>
  [parsers, testSyntaxes, script].flat().flatMap((language) => (signs ? { ...language, signs } : [])),
);

function matching(
  part: (files: FileConventions) => RegExp | RegExp[] | undefined,
  ...shared: RegExp[]
): (path: string) => boolean {
  const patterns = [...shared, ...FILES.flatMap((files) => part(files) ?? [])];
  return (path) => patterns.some((pattern) => pattern.test(path));
}

/** Tests, fixtures, snapshots, and test libraries that are committed to the project. */
export const isTest = matching(
  ({ tests }) => tests,
  /(^|\/)(tests?|specs?|e2e|__tests__|__mocks__|__snapshots__|__fixtures__|fixtures|snapshots|testdata|benches)\//,
  // Deeper down, such a name may be that of a part of the product.
  /^((\w+[_-])?test[_-]?cases|test[_-](data|files|vectors)|(unit|integration|functional|regression)[_-]?tests)\//,
  /(^|\/)features\/(.*\.feature|(step_definitions|support)\/.*)$/,
  /\.(snap|snapshot|golden)$/,
  new RegExp(`(^|/)(vendor|third[_-]party)/(.*/)?(${TEST_LIBRARIES.source})/`),
);
export const isSettings = matching(({ settings }) => settings);
export const isCompilerSettings = matching(({ compilerSettings }) => compilerSettings);
export const holdsFixtures = matching(({ fixtures }) => fixtures);
export const isInstalled = matching(({ installed }) => installed);
export const isRunnerSource = matching(({ runnerSources }) => runnerSources);
const isImportedByFolder = matching(({ importedByFolder }) => importedByFolder);
/** Prose, pictures, data and any tool's settings. */
const isNotCode = matching(
  ({ notCode }) => notCode,
  /(^|\/)(\.[^/]*|[A-Z][A-Z_-]*|Dockerfile|Makefile)$/,
  /\.(md|mdx|rst|adoc|txt|json[c5]?|ya?ml|toml|ini|cfg|lock|example|svg|png|jpe?g|gif|ico)$/,
);

/** Whether a test could be expected for a change to this file. */
export function isCode(path: string): boolean {
  return !isTest(path) && !isSettings(path) && !isNotCode(path);
}

export const MANIFESTS = FILES.flatMap(({ manifests }) => manifests ?? []);

export function isManifest(path: string): boolean {
  return MANIFESTS.includes(basename(path));
}

export const TASK_FILES = merged(FILES.map(({ tasks }) => tasks));

/** pawl's own files, wherever they are. */
export const OWN = /(^|\/)(pawl\.(ya?ml|[cm]?[jt]s)|\.worktreeinclude)$/;

/** Something to read, which no check can be made of. */
export function isDocument(path: string): boolean {
  return /\.(mdx?|rst|adoc|tex|txt|html|css|svg)$/i.test(path);
}

/** The name that a vendored file's package is imported by. */
export function vendoredPackageOf(path: string): string | undefined {
  const [, inside] = /(?:^|\/)(?:vendor|third[_-]party|deps|extern(?:al)?)\/(.+)/.exec(path) ?? [];
  return inside?.replace(isImportedByFolder(path) ? /\/[^/]*$/ : /[./].*/, "") || undefined;
}

export function testSyntaxOf(path: string): TestSyntax | undefined {
  return TEST_SYNTAXES.find(({ files }) => files.test(path));
}

export function withoutInlineTests(path: string, text: string): string {
  return INLINE_TESTS.find(({ guard }) => guard?.applies(path))?.withoutTests?.(text) ?? text;
}

/** A runner's stored output. It is compared like source, and declares no tests. */
export function isSnapshotFile(path: string): boolean {
  return /\.snap(shot)?$/.test(path);
}

/** Whether a file could be a script or a program, going by its name. */
export function isSource(path: string): boolean {
  return /(^|\/)[a-z][^./]*$/.test(path) || SCRIPTS.some(({ files }) => files.test(path));
}

export function scriptLanguageOf(path: string, text: string): ScriptLanguage | undefined {
  return forFile(SCRIPTS, path, text);
}

export function parserOf(path: string, text: string): Parser | undefined {
  return forFile(PARSERS, path, text);
}

export function signsOf(path: string, text: string): Signs {
  return forFile(SIGNS, path, text)?.signs ?? {};
}

function forFile<One extends Pick<Parser, "files" | "interpreter">>(
  all: One[],
  path: string,
  text: string,
): One | undefined {
  return (
    all.find(({ files }) => files.test(path)) ?? all.find(({ interpreter }) => interpreter?.test(firstLineOf(text)))
  );
}

export function cheatsFor(path: string): SourceCheats | undefined {
  return AUDITS.find(({ cheats }) => cheats?.files.test(path))?.cheats;
}
