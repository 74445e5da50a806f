/** Every limit is defined here once. Its type, schema, default, flag and row in the reference follow from that. */

/** A number and a unit, or several: `90s`, `20m`, `1h30m`. */
export type Duration = string;

/** A number and a unit: `500MB`, `8GB`. */
export type Size = string;

/** `none` lifts a limit. */
export type Limit<T> = T | "none";

/** What a limit can be measured in. A `count` may be 0, and a `positive` count may not. */
interface Amounts {
  count: number;
  positive: number;
  dollars: number;
  duration: Duration;
  size: Size;
}

export interface LimitDefinition {
  takes: keyof Amounts;
  meaning: string;
  /** With none, there is no limit until the user sets one. */
  default?: number | string;
  /** Gives it a flag such as `--max-tool-calls`, with this help. Every display shows the limits that have a flag. */
  flagHelp?: string;
  /** Set where it counts something of one loop. A child workflow may give its own loops another value. */
  ofLoop?: true;
  /** Its label in the terminal's dashboard, where its name is over eight characters long. */
  short?: string;
}

/** The limits on spending, which bind every workflow. A role or a child may have its own. */
export const SPEND_LIMITS = {
  sessions: { takes: "count", meaning: "Sessions of every role and judge", default: 200, flagHelp: "default 200" },
  tokens: { takes: "count", meaning: "Input, output and cache writes", flagHelp: "leaves out cache reads" },
  dollars: {
    takes: "dollars",
    meaning: "What all sessions cost. A subscription has no such limit unless you set one",
    default: 25,
    flagHelp: "default 25, or none on a subscription",
  },
  toolCalls: { takes: "count", meaning: "Tool calls over all sessions", flagHelp: "over all sessions", short: "tools" },
  time: {
    takes: "duration",
    meaning: "The run's time, less waiting for people and quotas",
    default: "8h",
    flagHelp: "such as 90m; default 8h",
  },
  sessionTime: { takes: "duration", meaning: "Time for one session", default: "1h" },
  sessionTokens: { takes: "positive", meaning: "Tokens for one session" },
  sessionDollars: { takes: "dollars", meaning: "Dollars for one session" },
  sessionToolCalls: { takes: "positive", meaning: "Tool calls for one session" },
  silence: { takes: "duration", meaning: "How long a session may say nothing outside a tool call", default: "15m" },
} as const satisfies Record<string, LimitDefinition>;

export const LIMITS = {
  laps: {
    takes: "count",
    meaning: "Laps of a loop",
    default: 30,
    flagHelp: "default 30; none lifts any limit",
    ofLoop: true,
  },
  ...SPEND_LIMITS,
  stall: {
    takes: "positive",
    meaning: "Laps in a row that are unchanged, rolled back or back at an earlier tree",
    default: 3,
    ofLoop: true,
  },
  plateau: { takes: "positive", meaning: "Laps in a row without a better verdict", default: 8, ofLoop: true },
  widenings: {
    takes: "count",
    meaning: "How often in a row the search for a better score may widen at a stall, and find nothing",
    default: 2,
    ofLoop: true,
  },
  measuring: { takes: "duration", meaning: "Time for one comparison of a noisy score", default: "30m" },
  reviews: { takes: "count", meaning: "How often a reviewer may hold back a passing result", default: 3, ofLoop: true },
  outage: { takes: "duration", meaning: "How long a provider may be down", default: "10m" },
  changeSize: {
    takes: "size",
    meaning: "The size of the files that one session adds or changes, together",
    default: "100MB",
  },
  changeFiles: { takes: "positive", meaning: "How many files one session may add or change", default: 10_000 },
} as const satisfies Record<string, LimitDefinition>;

type ValuesOf<Table extends Record<string, LimitDefinition>> = {
  -readonly [Name in keyof Table]?: Limit<Amounts[Table[Name]["takes"]]>;
};

export type SpendLimits = ValuesOf<typeof SPEND_LIMITS>;
export type Limits = ValuesOf<typeof LIMITS>;

export type LimitWithFlag = {
  [Name in keyof Limits]-?: "flagHelp" extends keyof (typeof LIMITS)[Name] ? Name : never;
}[keyof Limits];

const definitions: [string, LimitDefinition][] = Object.entries(LIMITS);

export const DEFAULT_LIMITS: Limits = Object.fromEntries(
  definitions.flatMap(([name, limit]) => (limit.default === undefined ? [] : [[name, limit.default]])),
);

export const LIMITS_WITH_FLAGS = definitions.flatMap(([name, { flagHelp }]) =>
  flagHelp ? (name as LimitWithFlag) : [],
);

export const LOOP_LIMITS = definitions.flatMap(([name, { ofLoop }]) => (ofLoop ? name : []));

/** `tool calls`. */
export function nameInWords(name: LimitWithFlag): string {
  return name.replace(/[A-Z]/g, " $&").toLowerCase();
}

/** `--max-tool-calls`. */
export function flagOf(name: LimitWithFlag): string {
  return `--max-${nameInWords(name).replaceAll(" ", "-")}`;
}

/** `maxToolCalls`, which is that flag's name in the library and in the dashboard's API. */
export function optionOf<Name extends LimitWithFlag>(name: Name): `max${Capitalize<Name>}` {
  return `max${(name.charAt(0).toUpperCase() + name.slice(1)) as Capitalize<Name>}`;
}

export type LimitOptions = { [Name in LimitWithFlag as `max${Capitalize<Name>}`]?: string | number };
