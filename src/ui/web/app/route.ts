/** Pages are named in the fragment: `#/runs/RUN/TAB/ITEM?OPTIONS`. */
import { Store } from "./store.ts";

export interface Route {
  run?: string;
  tab: string;
  item?: string;
  options: Record<string, string | undefined>;
}

export const route = new Store(parse(location.hash));
addEventListener("hashchange", () => {
  const [before, after] = [route.value, parse(location.hash)];
  route.set(after);
  if (before.run !== after.run || before.item !== after.item) scrollTo(0, 0);
});

function parse(hash: string): Route {
  const [path = "", search] = hash.split("?");
  const [, , run, tab, item] = path.split("/").map(decoded);
  return {
    run: run || undefined,
    tab: tab || "overview",
    item,
    options: Object.fromEntries(new URLSearchParams(search)),
  };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function query(options: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0 ? `?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}` : "";
}

export function href(run: string, ...rest: (string | number)[]): string {
  return `#/runs/${[run, ...rest].map(encodeURIComponent).join("/")}`;
}

/** This page, with some options changed. */
export function withOptions(options: Record<string, string | number | undefined>): string {
  return `${location.hash.split("?")[0] || "#/"}${query({ ...route.value.options, ...options })}`;
}
