import * as z from "zod";
import { PROOFS } from "../../sdk/proof.ts";
import { isWebhook } from "../../sdk/recipients.ts";
import type { Settings } from "../../sdk/settings.ts";
import { either, fields, flag, isText, list, name, oneOf, size, text } from "./forms.ts";
import { limit, limitsSpec, whole } from "./limits.ts";
import { agentSpec, helperFields } from "./role.ts";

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
  proof: oneOf(PROOFS).optional(),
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
      memory: limit(size),
      disk: limit(size),
      processes: limit(whole(1)),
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
