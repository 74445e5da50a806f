/** The JSON Schema of pawl.yaml, from the same schemas that read it. It checks forms and keys; pawl itself checks the rest. */
import * as z from "zod";
import { FORMS } from "../effects/schemas/forms.ts";
import { fileSpec } from "./file.ts";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

export function jsonSchema(): JsonSchema {
  const definitions: Record<string, JsonSchema> = {};
  /** A schema that contains itself is defined once, under the key at which it was first met. */
  const names = new Map<z.core.$ZodType, string>();

  const convert = (schema: z.core.$ZodType, path: string[]): JsonSchema => {
    const forms = FORMS.get(schema);
    if (forms)
      return {
        anyOf: forms
          .map((form) => convert(form, path))
          .flatMap((form): JsonSchema[] => (form.anyOf as JsonSchema[]) ?? [form]),
      };
    const { def } = (schema as z.core.$ZodTypes)._zod;
    switch (def.type) {
      case "optional":
      case "prefault":
        return convert(def.innerType, path);
      case "pipe":
        return convert(def.in._zod.def.type === "transform" ? def.out : def.in, path);
      case "array":
        return { type: "array", items: convert(def.element, path) };
      case "record":
        return { type: "object", additionalProperties: convert(def.valueType, [...path, "*"]) };
      case "object": {
        const described = Object.entries(def.shape).map(([key, inner]) => [
          key,
          { description: descriptionOf(inner, [...path, key]), ...convert(inner, [...path, key]) },
        ]);
        return { type: "object", properties: Object.fromEntries(described), additionalProperties: false };
      }
      case "lazy": {
        const name = names.get(schema) ?? (path.at(-1) as string);
        if (!names.has(schema)) {
          names.set(schema, name);
          definitions[name] = convert(def.getter(), [name]);
        }
        return { $ref: `#/definitions/${name}` };
      }
      default:
        return scalar(schema, "coerce" in def && def.type === "string" && def.coerce === true);
    }
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "pawl.yaml",
    ...convert(fileSpec, []),
    definitions,
  };
}

/** Patterns are left out: editors differ over them, and pawl's own message says more. */
function scalar(schema: z.core.$ZodType, coerced: boolean): JsonSchema {
  const { $schema, pattern, allOf, maximum, ...rest } = z.toJSONSchema(schema, { target: "draft-7", io: "input" });
  if (coerced) return { anyOf: [{ type: "string" }, { type: "number" }] };
  return maximum === Number.MAX_SAFE_INTEGER ? rest : { ...rest, maximum };
}

function descriptionOf(schema: z.core.$ZodType, path: string[]): string {
  const { description } = z.globalRegistry.get(schema) ?? {};
  if (!description) throw new Error(`${path.join(".")} has no description. Give its schema one, with .describe().`);
  return description;
}
