import { jsonSchema } from "../config/json-schema.ts";
import { print } from "./terminal.ts";

export async function schema(): Promise<number> {
  print(JSON.stringify(jsonSchema(), null, 2));
  return 0;
}
