/** Composer. */

import { join } from "node:path";
import { credentialsIn } from "../../../sandbox/credentials.ts";
import type { Packages } from "../../ecosystem.ts";
import type { Installation, UsersProject } from "../../installed.ts";
import { pathsIn, read } from "../../read.ts";

export const COMPOSER_INSTALL = "composer install --no-interaction --no-progress";

export const packages: Packages = {
  inputs: ["composer.json", "composer.lock"],
  cacheEnv: (folder) => ({ COMPOSER_CACHE_DIR: join(folder, "composer") }),
  installed,
  missing(output, read) {
    const isAbsent =
      /vendor\/bin\/[\w-]+: (not found|No such file)|Could not open input file: \S*vendor\/|(Failed opening required|Cannot open file) \S*vendor\/autoload\.php/.test(
        output,
      );
    return isAbsent && read("composer.json")
      ? { name: "Composer's vendor folder", setup: COMPOSER_INSTALL }
      : undefined;
  },
};

function installed({ folder, read: ofProject, setup }: UsersProject): Installation[] {
  const isIgnored = /^\/?vendor(\/\*?)?\s*$/m.test(ofProject(".gitignore") ?? "");
  if (setup?.isGiven || !isIgnored || ofProject("vendor/autoload.php") === undefined) return [];
  const path = join(folder, "vendor");
  const clones = pathsIn(path)
    .flatMap(pathsIn)
    .map((clone) => join(clone, ".git/config"));
  const hasPassword = /:\/\/[^\s/@"]*:[^\s/@"]+@/.test(read(join(path, "composer/installed.json")));
  const secrets = [
    ...clones.filter((file) => credentialsIn(read(file)).length > 0),
    ...(hasPassword ? [join(path, "composer/installed.json")] : []),
  ];
  return [{ path, inTree: "mount", secrets }];
}
