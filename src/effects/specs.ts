/** The shapes of what users write, in pawl.yaml and in pawl.ts alike. Each message completes "KEY ...". */
import * as z from "zod";
import { agentNames } from "../agents/installed.ts";
import { milliseconds } from "../workflow/duration.ts";
import type { Check, Role } from "../workflow/nouns.ts";
import { isWebhook } from "../workflow/recipients.ts";
import type { Agent, Settings } from "../workflow/settings.ts";

export const text = z
  .string({ error: "must be text" })
  .regex(/\S/, "must not be empty")
  .regex(/^[^\0]*$/, "must not hold a NUL character");
export const name = z
  .string({ error: "must be a name" })
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.: -]*$/u, "must be a name: letters, digits, spaces and _ . : -")
  .max(64, "must be at most 64 characters");

/** The forms that a schema below stands for, which zod cannot see through. The JSON Schema is made from them. */
export const FORMS = new WeakMap<z.core.$ZodType, z.ZodType[]>();

function standingFor<Schema extends z.ZodType>(forms: z.ZodType[], schema: Schema): Schema {
  FORMS.set(schema, forms);
  return schema;
}

/** One item stands for a list of one. */
export function list<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  const items = z.array(item);
  return standingFor(
    [item, items],
    z.preprocess((value) => (Array.isArray(value) ? value : [value]), items),
  );
}

function oneOf<const Choices extends readonly string[]>(choices: Choices): z.ZodType<Choices[number]> {
  return z.enum(choices, { error: `must be one of: ${choices.join(", ")}` });
}

/** Picks a schema by the value's form, so that a mistake is reported against the form that was meant. */
export function either<A, B>(
  isFirst: (value: unknown) => boolean,
  first: z.ZodType<A>,
  second: z.ZodType<B>,
): z.ZodType<A | B> {
  const picked = z.unknown().transform((value, context) => {
    const result = (isFirst(value) ? first : second).safeParse(value);
    if (result.success) return result.data;
    for (const issue of result.error.issues) context.issues.push({ ...issue, input: value } as z.core.$ZodRawIssue);
    return z.NEVER;
  });
  return standingFor([first, second], picked);
}

/** Like `z.strictObject`, and an unknown key's issue carries the known ones, for a suggestion. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const error = (issue: z.core.$ZodRawIssue): string =>
    issue.code === "unrecognized_keys"
      ? Object.keys(shape).join(" ")
      : `must be a mapping with keys such as ${Object.keys(shape).slice(0, 3).join(", ")}`;
  return z.strictObject(shape, { error });
}

export const isText = (value: unknown): boolean => typeof value === "string";
const DURATION = "must be a duration above zero with its unit, such as 90s, 20m or 1h30m";
export const duration = z.string({ error: DURATION }).refine((value) => milliseconds(value) > 0, DURATION);
export const flag = z.boolean({ error: "must be true or false" });
const number = z.number({ error: "must be a number" });

function limit<Value>(schema: z.ZodType<Value>): z.ZodOptional<z.ZodType<Value | "none">> {
  return either((value) => value === "none", z.literal("none"), schema).optional();
}

/** A flag's value is always text, and people write `$5` and `1_000_000`. */
function numeric(value: unknown): unknown {
  return typeof value === "string" && /^\$?-?[\d_]*\.?\d+(e\d+)?$/.test(value)
    ? Number(value.replace(/[$_]/g, ""))
    : value;
}

function whole(least: number): z.ZodType<number> {
  const error = `must be a whole number, ${least} or more, or none`;
  return z.preprocess(numeric, z.int({ error }).min(least, error));
}

const DOLLARS = "must be a number of dollars, 0 or more, or none";
const dollars = z.preprocess(numeric, z.number({ error: DOLLARS }).min(0, DOLLARS));

const spendLimits = {
  sessions: limit(whole(0)),
  tokens: limit(whole(0)),
  dollars: limit(dollars),
  toolCalls: limit(whole(0)),
  time: limit(duration),
  sessionTime: limit(duration),
  sessionTokens: limit(whole(1)),
  sessionDollars: limit(dollars),
  sessionToolCalls: limit(whole(1)),
  silence: limit(duration),
};

const spendLimitsSpec = fields(spendLimits);

export const limitsSpec = fields({
  laps: limit(whole(0)),
  ...spendLimits,
  stall: limit(whole(1)),
  plateau: limit(whole(1)),
  reviews: limit(whole(0)),
  outage: limit(duration),
});

const agentName = z.enum(agentNames, {
  error: `must be one of: ${agentNames.join(", ")}. For any other program, use { command: ... } or --agent-command`,
});

export const agentSpec: z.ZodType<string | Agent> = z.lazy(() =>
  either(
    isText,
    agentName,
    fields({
      name: agentName.optional(),
      command: text.optional(),
      acp: text.optional(),
      model: text.optional(),
      effort: text.optional(),
      args: list(z.coerce.string()).optional(),
      fallback: list(agentSpec).optional(),
    }).refine(
      (agent) => [agent.name, agent.command, agent.acp].filter(Boolean).length <= 1,
      "takes only one of name, command and acp",
    ),
  ),
);

const helperFields = {
  agent: agentSpec.optional(),
  model: text.optional(),
  effort: text.optional(),
  limits: spendLimitsSpec.optional(),
};

export const roleFields = {
  brief: text.optional(),
  briefFile: text.optional(),
  skills: list(name).optional(),
  ...helperFields,
  review: flag.optional(),
};

export const roleSpec: z.ZodType<Role> = fields({ name, ...roleFields });

const inTree = text.refine(
  (path) => !path.startsWith("/") && !/(^|\/)\.\.(\/|$)/.test(path) && !/^(\.|~)\/?$/.test(path),
  "must be a path inside the project",
);
const TOLERANCE = "must be a number, 0 or more, or a percentage such as 2%";

const checkFields = {
  run: text.optional(),
  rubric: text.optional(),
  agent: agentSpec.optional(),
  model: text.optional(),
  report: inTree.optional(),
  timeout: duration.optional(),
  score: oneOf(["higher", "lower"]).optional(),
  pattern: text.refine(isRegExp, "must be a regular expression").optional(),
  target: number.optional(),
  repeat: z
    .int({ error: "must be a whole number" })
    .min(1, "must be 1 or more")
    .max(1000, "must be at most 1000")
    .optional(),
  tolerance: either(
    isText,
    z.string().regex(/^\d*\.?\d+ ?%?$/, TOLERANCE),
    z.number({ error: TOLERANCE }).min(0, TOLERANCE),
  ).optional(),
  after: list(name).optional(),
  exclusive: flag.optional(),
  cache: list(
    inTree.refine((path) => !path.includes("__pycache__"), "cannot be __pycache__: a stale .pyc gives false passes"),
  ).optional(),
  hidden: text.optional(),
  against: oneOf(["best"]).optional(),
};

function coherent(check: Omit<Check, "name">, context: z.RefinementCtx): void {
  const refuse = (keys: (keyof typeof check)[], message: string): void => {
    for (const key of keys) if (check[key] !== undefined) context.addIssue({ code: "custom", path: [key], message });
  };
  if (!check.run === !check.rubric)
    context.addIssue({ code: "custom", message: "needs exactly one of run and rubric" });
  if (check.rubric) refuse(["report", "pattern", "cache", "hidden", "against"], "is for commands, not rubrics");
  else refuse(["agent", "model"], "is for rubrics, not commands");
  if (!check.rubric && !check.score)
    refuse(["pattern", "target", "tolerance", "against"], "needs `score: higher` or `score: lower` beside it");
  if (check.hidden) refuse(["cache"], "cannot go with hidden: the hidden files could leak through it");
  const masked = check.score || check.report === "verdict" ? undefined : maskedStatus(check.run ?? "");
  if (masked) refuse(["run"], masked);
}

/** A pipeline's exit status is that of its last program, and these succeed whatever they are fed. */
export function maskedStatus(command: string): string | undefined {
  if (command.includes("pipefail")) return undefined;
  const unquoted = command.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|\d?>&\d/gs, "_").trim();
  const filter = /(?<!\|)\|\s*(tee|tail|head|cat)(?:[ \t][^|;&()`\n]*)?$/.exec(unquoted)?.[1];
  return (
    filter &&
    `ends in "| ${filter}", which exits 0 even when the command before it fails. Leave that out: pawl keeps the output`
  );
}

/** A check that is only a command. */
export const checkCommand = text.superRefine((run, context) => {
  const message = maskedStatus(run);
  if (message) context.addIssue({ code: "custom", message });
});

export const unnamedCheckSpec = fields(checkFields).superRefine(coherent);
/** A unit's check is named after its unit, whose id may be a path. */
const checkName = either(
  (value) => String(value).includes("/"),
  text.max(300).regex(/^[^#\p{Cc}]*$/u, "must be a name"),
  name,
);
export const checkSpec: z.ZodType<Check> = fields({ name: checkName, ...checkFields }).superRefine(coherent);

const sandboxKind = oneOf(["bubblewrap", "srt", "container", "none"]);
const variable = text.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable; its value comes from your environment");
const EVERY = "must be a number of laps, 1 or more";
const PORT = "must be a port from 1 to 65535";

const webhook = text.refine((url) => isWebhook(url) && URL.canParse(url), "must be an http or https URL");
const recipient = either(
  isText,
  either((value) => /^\s*\w+:\/\//.test(String(value)), webhook, text),
  fields({
    command: text.optional(),
    url: webhook.optional(),
    urlFrom: variable.optional(),
    format: oneOf(["json", "slack", "ntfy"]).optional(),
  })
    .refine(
      ({ command, url, urlFrom }) => [command, url, urlFrom].filter(Boolean).length === 1,
      "takes exactly one of command, url and urlFrom",
    )
    .refine(({ command, format }) => !(command && format), "has a format, which is for webhooks and not commands"),
);

export const settingsFields = {
  goal: text.max(1024 * 1024, "must be at most 1 MB").optional(),
  agent: agentSpec.optional(),
  setup: text.optional(),
  build: text.optional(),
  services: z
    .record(
      name,
      either(
        isText,
        text.transform((run) => ({ run })),
        fields({ run: text, ready: text.optional() }),
      ),
      { error: "must map names to { run, ready }" },
    )
    .optional(),
  protect: list(text).optional(),
  scope: list(text).optional(),
  limits: limitsSpec.optional(),
  sandbox: either(
    isText,
    sandboxKind,
    fields({
      kind: sandboxKind.optional(),
      image: text.regex(/^\w[\w./:@-]*$/, "must be the name of an image, such as node:22").optional(),
      engine: text.optional(),
      network: list(text.regex(/^[^\s/]+$/, "must be a host, such as example.com, and not a URL")).optional(),
      ports: list(z.int({ error: PORT }).min(1, PORT).max(65535, PORT)).optional(),
      read: list(text).optional(),
      write: list(text).optional(),
      env: list(variable).optional(),
      gpu: flag.optional(),
    }),
  ).optional(),
  deliver: oneOf(["branch", "merge", "pr"]).optional(),
  lanes: fields({ open: list(text).optional(), closed: list(text).optional() }).optional(),
  reflect: either(
    (value) => typeof value === "object",
    fields({ every: z.int({ error: EVERY }).min(1, EVERY), ...helperFields }),
    limit(whole(1)),
  ).optional(),
  curator: limit(fields(helperFields)),
  notify: list(recipient).optional(),
  trust: oneOf(["opinion"]).optional(),
};

export const settingsSpec: z.ZodType<Settings> = fields(settingsFields);

function isRegExp(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}
