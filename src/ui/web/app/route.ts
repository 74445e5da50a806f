/** Pages are named in the fragment: `#/runs/RUN/TAB/ITEM?OPTIONS`. */
import { Store } from "./store.ts";

export interface Route {
  run?: string;
  tab: string;
  item?: string;
  options: Record<string, string | undefined>;
}

/** How far each page was scrolled when it was left, and the options that each list had. */
const [scrolled, lastOptions] = [new Map<string, number>(), new Map<string, string>()];
/** How long a page that is returned to may take to load, in milliseconds. */
const LOADING = 3000;

export const route = new Store(parse(location.hash));
history.scrollRestoration = "manual";
addEventListener("hashchange", ({ oldURL }) => {
  const [left, before, after] = [new URL(oldURL).hash || "#/", route.value, parse(location.hash)];
  scrolled.set(left, scrollY);
  lastOptions.set(left.split("?")[0] ?? "", left);
  route.set(after);
  const place = scrolled.get(location.hash || "#/");
  if (before.run === after.run && before.tab === after.tab && before.item === after.item) return;
  if (place) scrollOnceLoaded(place, location.hash, Date.now() + LOADING);
  else if (before.run !== after.run || before.item !== after.item) scrollTo(0, 0);
});

function scrollOnceLoaded(place: number, hash: string, until: number): void {
  requestAnimationFrame(() => {
    if (location.hash !== hash || Date.now() > until) return;
    scrollTo(0, place);
    if (Math.abs(scrollY - place) > 1) scrollOnceLoaded(place, hash, until);
  });
}

/** The address of a list, with the filter and the page that it was left at. */
export function asItWas(address: string): string {
  return lastOptions.get(address) ?? address;
}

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
