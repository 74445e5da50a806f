import type { Guard } from "./guard.ts";
import { cargoToml } from "./guards/cargo-toml.ts";
import { goMod } from "./guards/go-mod.ts";
import { lockfile } from "./guards/lockfile.ts";
import { packageJson } from "./guards/package-json.ts";
import { patchFile } from "./guards/patch-file.ts";
import { pnpmWorkspace } from "./guards/pnpm-workspace.ts";
import { pyproject } from "./guards/pyproject.ts";
import { requirements } from "./guards/requirements.ts";
import { rustTests } from "./guards/rust-tests.ts";
import { setupCfg } from "./guards/setup-cfg.ts";

/** One line for each kind of file that is protected in part. */
export const GUARDS: Guard[] = [
  packageJson,
  pnpmWorkspace,
  lockfile,
  patchFile,
  pyproject,
  setupCfg,
  requirements,
  cargoToml,
  rustTests,
  goMod,
];
