import type { Guard } from "./guard.ts";
import { cargoSettings, cargoSources } from "./guards/cargo-toml.ts";
import { goMod } from "./guards/go-mod.ts";
import { lockfile } from "./guards/lockfile.ts";
import { packageSettings, packageSources } from "./guards/package-json.ts";
import { patchFile } from "./guards/patch-file.ts";
import { pnpmPackages, pnpmSources } from "./guards/pnpm-workspace.ts";
import { pyprojectSettings, pyprojectSources } from "./guards/pyproject.ts";
import { requirements } from "./guards/requirements.ts";
import { rustTests } from "./guards/rust-tests.ts";
import { setupCfgPlugins, setupCfgSettings } from "./guards/setup-cfg.ts";

/** The parts of files that say where the runner comes from. A change to one is put back as its session ends. */
export const FIXED_PARTS: Guard[] = [
  packageSources,
  pnpmSources,
  lockfile,
  patchFile,
  pyprojectSources,
  setupCfgPlugins,
  requirements,
  cargoSources,
  goMod,
];

/** The parts of manifests that are scripts and settings. A change to one is judged. */
export const SETTINGS_PARTS: Guard[] = [
  packageSettings,
  pnpmPackages,
  pyprojectSettings,
  setupCfgSettings,
  cargoSettings,
];

/** The parts of source files that are tests. A change to one is judged. */
export const TEST_PARTS: Guard[] = [rustTests];
