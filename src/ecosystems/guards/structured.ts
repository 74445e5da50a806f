import type { Data, Place, Syntax } from "../syntax/data.ts";
import { at, strings } from "../syntax/data.ts";
import type { Guard, GuardContext } from "./guard.ts";

/** The places where `after` differs from `before` and may not. `before` is undefined for a new file. */
export type Rule = (before: Data | undefined, after: Data, context: GuardContext) => Place[];

/** Stands for a change that cannot be taken out of the rest of the edit. */
export const WHOLE_FILE: Place = [];

/**
 * Mends a JSON, YAML or TOML file place by place. The result is parsed and put to the rule again,
 * so a spelling that the editor does not understand costs the agent its edit and never gets past.
 */
export function mendBy(syntax: Syntax, rule: Rule): Guard["mend"] {
  return (original, edited, context) => {
    const before = original === undefined ? undefined : syntax.parse(original);
    const faults = (text: string | undefined): Place[] => {
      const after = text === undefined ? {} : syntax.parse(text);
      // The tool's own parser may accept what this one does not.
      return after ? rule(before, after, context) : [WHOLE_FILE];
    };
    const places = faults(edited);
    if (places.length === 0) return edited;
    if (edited === undefined || places.includes(WHOLE_FILE)) return context.previous;
    const source = before && original ? original : "";
    const mended = places.reduce((text, place) => syntax.restore(text, source, place), edited);
    return faults(mended).length === 0 ? mended : context.previous;
  };
}

/** A workspace may gain packages. One that it lost would no longer be tested. */
export function narrowed(before: Data, after: Data, place: Place): Place[] {
  const [then, now] = [strings(at(before, place)), strings(at(after, place))];
  const dropped = then.some((glob) => !glob.startsWith("!") && !now.includes(glob));
  return dropped || (then.length > 0 && now.some((glob) => glob.startsWith("!") && !then.includes(glob)))
    ? [place]
    : [];
}
