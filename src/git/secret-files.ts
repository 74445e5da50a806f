/** Files that hold secrets by convention, going by their names alone. */
import { basename } from "node:path";

const LOCAL_SETTINGS = /^\.env((\.[\w-]+)?\.local)?$|^\.(netrc|pypirc|pgpass)$/;
const SETTINGS = /^\.env(rc|\.[\w.-]+)$|\.env$/;
const EXAMPLE = /\b(example|sample|template|tpl|dist|defaults?|test(ing)?|ci)\b|\.[cm]?[jt]s$/;
const REGISTRY_SETTINGS = /^(\.npmrc|\.yarnrc(\.yml)?|pip\.conf|uv\.toml|\.pypirc)$/;
const CONFIGURATION = /secret|credential|config|settings|local(?!e)|application|database|compose/i;
const DATA = /\.(ya?ml|json|toml|ini|cfg|conf|properties|xml|tfvars)$/i;
/** The passwords in these are made up. */
const OF_TESTS =
  /(^|[/._-])(tests?|specs?|fixtures?|testdata|mocks?|e2e|cypress|conftest|stories|examples?|samples?|\w*ci|github)[/._-]/i;
const TRANSLATIONS = /locale|i18n|l10n|\blang|translation|messages|(^|\/)(?!db)[a-z]{2}([_-][a-z]{2})?\.(json|ya?ml)$/i;
const PROSE = /\.(mdx?|rst|adoc|html?)$/i;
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

export function mayHoldPasswords(path: string): boolean {
  return (isConfiguration(path) || (DATA.test(path) && !OF_TESTS.test(path))) && !TRANSLATIONS.test(path);
}

/** Tests, examples and manuals show passwords that open nothing, and translations only speak of them. */
export function isMadeUpOrTranslated(path: string): boolean {
  return OF_TESTS.test(path) || PROSE.test(path) || TRANSLATIONS.test(path);
}

export function isDataFile(path: string): boolean {
  return DATA.test(path);
}
