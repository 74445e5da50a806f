import { accepted } from "../effects/mistakes.ts";
import { checkSpec, roleSpec, settingsSpec } from "../effects/specs.ts";
import type { Declaration } from "../workflow/protocol.ts";
import type { Bundle } from "./bundle.ts";
import { Realm } from "./realm.ts";
import { UsageError } from "./usage-error.ts";

/** Loads a workflow without running it, and validates what it declares. `file` is named when no line is known. */
export function declarationOf(bundle: Bundle, args: unknown, seed: number, file: string): Declaration {
  const realm = new Realm(bundle);
  try {
    const { program } = realm.load({ time: Date.now(), random: seed }, () => {});
    const declared = JSON.parse(program.declare(JSON.stringify(args ?? null))) as Declaration;
    return {
      ...declared,
      settings: accepted("in the workflow's settings", settingsSpec, declared.settings),
      checks: declared.checks.map((check) => accepted(`in the check "${check?.name}"`, checkSpec, check)),
      roles: declared.roles.map((role) => accepted(`in the role "${role?.name}"`, roleSpec, role)),
    };
  } catch (error) {
    const { message, at = file } = realm.explain(error);
    throw new UsageError(`${at}  ${message}`);
  }
}
