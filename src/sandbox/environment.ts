import { existsSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { real, within } from "./paths.ts";
import type { Policy } from "./sandbox.ts";
import type { Toolchains } from "./toolchains.ts";

const LOCALE = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/;

const AUTHORITIES =
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT|(CARGO_HTTP|GIT_SSL)_CAINFO)$/;

export function pick(env: NodeJS.ProcessEnv, wanted: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && wanted(name) ? [[name, value]] : [])),
  );
}

/** The variables that name the user's own certificate authorities. They are public, and a mirror may need them. */
export function authorities(env: NodeJS.ProcessEnv): Record<string, string> {
  return pick(env, (name) => AUTHORITIES.test(name) && isAbsolute(env[name] ?? "") && existsSync(env[name] ?? ""));
}

/** Tells whether a host path, or what it links to, lies in one of the policy's hidden folders. */
export function hiddenBy(policy: Policy): (path: string) => boolean {
  const hidden = policy.hide.flatMap((folder) => [folder, real(folder) ?? folder]);
  return (path) => [path, real(path) ?? path].some((name) => hidden.some((folder) => within(name, folder)));
}

export function localeOf(env: NodeJS.ProcessEnv): Record<string, string> {
  return { LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8", ...pick(env, (name) => LOCALE.test(name)) };
}

/** The allow-list: all that a process inherits before its policy's own variables are added. */
export function baseEnvironment(
  env: NodeJS.ProcessEnv,
  toolchains: Toolchains,
  policy: Policy,
): Record<string, string> {
  const hidden = hiddenBy(policy);
  const { first = [], last = [] } = policy.path ?? {};
  return {
    ...localeOf(env),
    TERM: "dumb",
    SHELL: existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh",
    // Node reads extra authorities at every start, which a process with no network need not pay for.
    ...(policy.network.kind === "none" ? {} : authorities(env)),
    ...toolchains.env,
    PATH: [...first, ...toolchains.path.filter((entry) => !hidden(entry)), ...last].join(delimiter),
  };
}

export function proxyEnvironment(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const direct = "localhost,127.0.0.1,::1";
  return {
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: direct,
    http_proxy: url,
    https_proxy: url,
    no_proxy: direct,
  };
}

/** Adds the settings of tools that ignore `HTTPS_PROXY`, where the variables name a proxy. */
export function withProxySettings(variables: Record<string, string>, toolchains: Toolchains): Record<string, string> {
  const address = variables.https_proxy ?? variables.HTTPS_PROXY;
  const proxy = address && URL.parse(address.includes("://") ? address : `http://${address}`);
  return proxy ? Object.assign({}, variables, ...toolchains.proxyEnvs.map((of) => of(proxy, variables))) : variables;
}
