import type { Sample } from "../sdk/nouns.ts";

export const NONE: Sample = { count: 0, names: [] };
/** How many added, fixed or proving tests the evidence names. */
export const MOST_NAMES = 50;

export function joinSamples(samples: Sample[], most = 20): Sample {
  const count = samples.reduce((sum, sample) => sum + sample.count, 0);
  return { count, names: samples.flatMap(({ names }) => names).slice(0, most) };
}

/** Two checks may run the same tests, which then count once. */
export function uniteSamples(samples: Sample[], most: number): Sample {
  const united: Sample = { count: 0, names: [] };
  for (const { count, names } of samples) {
    const fresh = names.filter((name) => !united.names.includes(name));
    if (fresh.length > 0 || names.length === 0) united.count += count - (names.length - fresh.length);
    united.names.push(...fresh);
  }
  return { ...united, names: united.names.slice(0, most) };
}

export function sampleWithout({ count, names }: Sample, left: string[] = []): Sample {
  const rest = names.filter((name) => !left.includes(name));
  return { count: count - (names.length - rest.length), names: rest };
}
