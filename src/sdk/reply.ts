/** Reading structured answers out of what an agent or a script printed. */

/** The part of the Standard Schema interface that pawl uses: zod, valibot, arktype and others have it. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validated<Output> | Promise<Validated<Output>>;
    readonly jsonSchema?: { readonly input: (options: { target: string }) => unknown };
  };
}

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Validated<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

export type Parsed<Output> = { value: Output } | { problem: string };

const MOST_LINES = 2000;

/** Undefined if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The last JSON object or array that stands on lines of its own, fenced or not; else the whole text as JSON. */
export function lastJson(text: string): unknown {
  const lines = text.trim().split("\n").slice(-MOST_LINES);
  const end = lines.findLastIndex((line) => /[}\]]\s*$/.test(line));
  for (let start = end; start >= 0; start--) {
    const value = /^\s*[{[]/.test(lines[start] ?? "") ? jsonIn(lines.slice(start, end + 1).join("\n")) : undefined;
    if (value !== undefined) return value;
  }
  return jsonIn(text);
}

/** A schema may ask for a number or one of a few words, which then stands on the last line. */
function lastScalar(text: string): unknown {
  const line = text.split("\n").findLast((candidate) => !/^\s*(```\s*)?$/.test(candidate));
  const value = jsonIn(line ?? "");
  return typeof value === "object" ? undefined : value;
}

export async function parseReply<Output>(reply: string, schema: StandardSchema<Output>): Promise<Parsed<Output>> {
  const json = lastScalar(reply) ?? lastJson(reply);
  if (json === undefined) return { problem: "it held no JSON" };
  const result = await schema["~standard"].validate(json);
  if (!result.issues) return { value: result.value };
  const problems = result.issues.slice(0, 5).map(({ message, path = [] }) => {
    const place = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
    return place ? `${place}: ${message}` : message;
  });
  return { problem: problems.join("; ") };
}

/** What a brief says about the reply that is expected. */
export function replyInstructions(schema: StandardSchema): string {
  const ask = "End your final message with one JSON value, on lines of its own";
  try {
    const json = schema["~standard"].jsonSchema?.input({ target: "draft-2020-12" });
    if (json) return `${ask}, that fits this JSON Schema:\n\n${JSON.stringify(json)}`;
  } catch {
    // Some schemas have no JSON form; the role's brief then has to describe the reply.
  }
  return `${ask}, in the form that your role describes.`;
}
