/** A copy of an iterate's state. What JSON would lose is refused at once, and not first missed in some later epoch. */
export function copyState<State>(state: State): State {
  const lost = lostInJson(state);
  if (lost) throw new TypeError(`the state of run.iterate must be JSON, and state${lost}`);
  return JSON.parse(JSON.stringify(state ?? null)) as State;
}

function lostInJson(value: unknown): string | undefined {
  if (typeof value === "number" && !Number.isFinite(value)) return ` is ${value}`;
  if (["function", "bigint", "symbol"].includes(typeof value)) return ` is a ${typeof value}`;
  if (typeof value !== "object" || value === null) return undefined;
  const prototype: object | null = Object.getPrototypeOf(value);
  if (!Array.isArray(value) && prototype && Object.getPrototypeOf(prototype)) return ` is a ${value.constructor.name}`;
  for (const [key, inner] of Object.entries(value)) {
    const lost = lostInJson(inner);
    if (lost) return `.${key}${lost}`;
  }
  return undefined;
}
