import type { Guard, GuardContext } from "./guard.ts";

/** The places that a manifest could take a runner from. It gives `undefined` if the text is not valid. */
export type SourcesReader = (text: string, context: GuardContext) => string[] | undefined;

/** For a manifest that cannot be edited in parts: the whole edit is undone if it names a source that the original did not. */
export function revertNewSources(sourcesOf: SourcesReader): Guard["revert"] {
  return (original, edited, context) => {
    if (edited === undefined) return edited;
    // A new module has no earlier repositories to be compared with, and often repeats those of its siblings.
    const isRegistry = (url: string): boolean =>
      context.isRegistry(url) || (original === undefined && url.startsWith("https://"));
    const before = original === undefined ? [] : sourcesOf(original, context);
    const after = sourcesOf(edited, { ...context, isRegistry });
    // If the original cannot be read either, undoing the edit would keep the file from ever being mended.
    if (!after) return before ? context.previous : edited;
    return after.every((source) => before?.includes(source)) ? edited : context.previous;
  };
}
