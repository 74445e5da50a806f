/** Bundler and RubyGems. */

import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { credentialsIn } from "../../../sandbox/credentials.ts";
import type { Packages } from "../../ecosystem.ts";
import type { Installation, UsersProject } from "../../installed.ts";
import { pathsIn, read, settingsIn } from "../../read.ts";

/** Bundler would otherwise install among the gems of Ruby itself, which are read-only. */
export const BUNDLE_INSTALL = "bundle config set --local path vendor/bundle && bundle install";

export const packages: Packages = {
  inputs: ["Gemfile", "Gemfile.lock"],
  folders: ["vendor/bundle", ".bundle"],
  settingsFiles: ({ home }) => settingsIn(home, "~", ".bundle/config"),
  installed,
  missing(output) {
    const [, name] =
      /Could not find (?:gem ')?([\w.-]+).* (?:in locally installed gems|in any of the (?:gem )?sources)/.exec(
        output,
      ) ?? [];
    return name ? { name: `the gem ${name}`, setup: BUNDLE_INSTALL } : undefined;
  },
};

function installed({ env, home, folder, read: ofProject, setup }: UsersProject): Installation[] {
  if (setup?.isGiven || ofProject("Gemfile") === undefined) return [];
  // The settings themselves are not lent, since they may hold a password.
  const settings = [ofProject(".bundle/config"), read(join(home, ".bundle/config"))].join("\n");
  const setting = (name: string): string | undefined =>
    env[name] ?? new RegExp(`^${name}: ["']?([^"'\\n]+)`, "m").exec(settings)?.[1];
  const [bundle, without] = [setting("BUNDLE_PATH"), setting("BUNDLE_WITHOUT")];
  const groups: Record<string, string> = without ? { BUNDLE_WITHOUT: without } : {};
  if (bundle) {
    const base = resolve(folder, bundle.replace(/^~(?=\/)/, home));
    const path = join(base, "ruby");
    const secrets = pathsIn(path).flatMap(clonesWithPasswords);
    return [{ path, secrets, env: () => ({ BUNDLE_PATH: base, ...groups }) }];
  }
  const homes = [
    ...[env.GEM_HOME, ...(env.GEM_PATH?.split(delimiter) ?? [])].flatMap((path) =>
      path && isAbsolute(path) ? path : [],
    ),
    ...[".gem/ruby", ".local/share/gem/ruby"].flatMap((name) => pathsIn(join(home, name))),
  ].filter((path) => existsSync(join(path, "specifications")));
  return [...new Set(homes)].map((path) => ({
    path,
    secrets: [join(path, "credentials"), ...clonesWithPasswords(path)],
    // The empty entry stands for Ruby's own gems.
    env: () => ({
      GEM_PATH: [...homes, ""].join(delimiter),
      ...(path === env.GEM_HOME && { GEM_HOME: path }),
      ...groups,
    }),
  }));
}

/** A gem from git keeps the address that it was cloned from. */
function clonesWithPasswords(gems: string): string[] {
  return [
    ...pathsIn(join(gems, "cache/bundler/git")).flatMap((clone) => [join(clone, "config"), join(clone, "FETCH_HEAD")]),
    ...pathsIn(join(gems, "bundler/gems")).map((clone) => join(clone, ".git/config")),
  ].filter((file) => credentialsIn(read(file)).length > 0);
}
