/** Files that hold secrets by convention, going by their names alone. */
import { basename } from "node:path";

const LOCAL_SETTINGS = /^\.env((\.[\w-]+)?\.local)?$|^[._](netrc|pypirc|pgpass)$/;
const SETTINGS = /^\.env(rc|\.[\w.-]+)$|\.env$/;
const EXAMPLE = /\b(example|sample|template|tpl|dist|defaults?|test(ing)?|ci)\b|\.[cm]?[jt]s$/;
const REGISTRY_SETTINGS = /^(\.npmrc|\.yarnrc(\.yml)?|pip\.conf|uv\.toml|\.pypirc)$/;
const CONFIGURATION = /secret|credential|config|settings|local(?!e)|application|database|compose/i;
const DATA =
  /\.(ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|xml|plist|tfvars|txt|[ct]sv|http)$|(^|\/)\.?[\w-]+$/i;
const OF_TESTS =
  /(^|[/._-])(tests?|specs?|fixtures?|testdata|mocks?|examples?|samples?)[/._-]|(^|\/)\.(github|circleci)\/|[./-]ci[./]/i;
const TRANSLATIONS = /locale|i18n|l10n|\blang|translation|messages/i;
const NEAR_TESTS = /(^|[/._-])(e2e|cypress|conftest|stories|ci)[/._-]/i;
const PROSE = /\.(mdx?|rst|adoc|html?)$/i;
const IN_A_LANGUAGE = /^([a-z]{2})([_-][a-z]{2})?\.(json|ya?ml)$/i;
const KEYS = /^id_(rsa|dsa|ecdsa|ed25519)$|\.(pem|key|p12|pfx)$/;

/** No project commits one of these. */
export function isLocalSettings(path: string): boolean {
  return LOCAL_SETTINGS.test(basename(path));
}

/** Projects do commit these, with settings that are no secret. */
export function isEnvironmentFile(path: string): boolean {
  return SETTINGS.test(basename(path)) && !EXAMPLE.test(basename(path));
}

export function mayHoldSecrets(path: string): boolean {
  return isLocalSettings(path) || isEnvironmentFile(path) || KEYS.test(basename(path));
}

export function isRegistrySettings(path: string): boolean {
  return REGISTRY_SETTINGS.test(basename(path));
}

/** Such as `config/app.yml`, or code that holds little but values, as `settings.py` does. Most of them hold no secret. */
export function isConfiguration(path: string): boolean {
  return CONFIGURATION.test(DATA.test(path) ? path : basename(path)) && !OF_TESTS.test(path);
}

/** The passwords in these are made up. */
export function isOfTests(path: string): boolean {
  return OF_TESTS.test(path);
}

export function isTranslation(path: string): boolean {
  return TRANSLATIONS.test(path);
}

/** A plain word there is an example or a label, as in a manual, a browser test or `fr.json`. A real password may be there too. */
export function showsPasswords(path: string): boolean {
  const [, code] = IN_A_LANGUAGE.exec(basename(path)) ?? [];
  const language = code && new Intl.DisplayNames("en", { type: "language", fallback: "none" }).of(code);
  return NEAR_TESTS.test(path) || isProse(path) || language !== undefined;
}

export function isDataFile(path: string): boolean {
  return DATA.test(path);
}

export function isProse(path: string): boolean {
  return PROSE.test(path);
}
