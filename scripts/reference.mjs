// Writes the generated parts of docs/reference.md from the built CLI and its JSON Schema: npm run reference
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const DIST = new URL(`../${process.env.PAWL_DIST ?? "dist"}/`, import.meta.url);
export const PAGE = new URL("../docs/reference.md", import.meta.url);

const code = (text) => `\`${text}\``;

/** Flags of `run` that other commands take together. Each group is described once. */
const GROUPS = {
  agent: /^--(agent|model)/,
  project: /^--(setup|protect|unprotect|sandbox)$/,
  limit: /^--max-/,
  display: /^--(detach|plain|wait)$/,
};
/** A flag with such a description is only named. */
const NOTHING_TO_ADD = /^(print (one |a )?JSON( object| array)?(; progress .*)?)?$/;

async function commands() {
  const program = (await import(new URL("cli/main.js", DIST))).define(() => {});
  const help = program.createHelp();
  const all = help.visibleCommands(program).filter((command) => command.name() !== "help");
  const optionsOf = (command) => help.visibleOptions(command).filter(({ long }) => long !== "--help");
  const described = (option) => `  - ${code(option.flags)}: ${help.optionDescription(option)}`;
  const ofRun = optionsOf(all[0]);
  const groups = Object.entries(GROUPS).map(([name, pattern]) => ({
    name,
    options: ofRun.filter(({ long }) => pattern.test(long)),
  }));

  const entry = (command) => {
    const options = optionsOf(command);
    const taken = groups.filter((group) => group.options.every(({ long }) => options.some((o) => o.long === long)));
    const shared = taken.flatMap((group) => group.options);
    // A flag of a group is described again only where it has a default of its own.
    const own = options.filter(({ long, description }) => {
      const same = shared.find((option) => option.long === long);
      return !same || (description.includes("default") && description !== same.description);
    });
    const named = own.filter(({ description }) => NOTHING_TO_ADD.test(description));
    const takes = [
      ...(taken.length > 0 ? [`${taken.map(({ name }) => name).join(", ")} flags`] : []),
      ...named.map(({ flags }) => code(flags)),
    ];
    const usage = code(help.subcommandTerm(command).replace(" [options]", ""));
    return [
      `- ${usage}: ${command.description()}${takes.length > 0 ? ` (${takes.join("; ")})` : ""}`,
      ...own.filter((option) => !named.includes(option)).map(described),
    ];
  };

  return [
    all.flatMap(entry).join("\n"),
    "### Shared flags",
    groups.flatMap(({ name, options }) => [`- The ${name} flags:`, ...options.map(described)]).join("\n"),
  ].join("\n\n");
}

async function keys() {
  const schema = JSON.parse(readFileSync(new URL("pawl.schema.json", DIST), "utf8"));
  const formsOf = (node) =>
    node.$ref ? formsOf(schema.definitions[node.$ref.split("/").at(-1)]) : (node.anyOf?.flatMap(formsOf) ?? [node]);
  const WORDS = { string: "text", integer: "number", array: "list", object: "mapping", boolean: "boolean" };
  const takes = (node) =>
    formsOf(node).flatMap(
      (form) => (form.enum ?? (form.const && [form.const]))?.map(code) ?? WORDS[form.type] ?? form.type,
    );
  const agents = takes(schema.properties.agent).filter((form) => form !== "mapping");
  /** Leaves out what the page says once for all keys: text is the default, and one item stands for a list. */
  const kindOf = (path, node) => {
    let forms = [...new Set(takes(node))];
    if (path.length > 1 && path[0] === "limits") forms = forms.filter((form) => form !== code("none"));
    if (forms.includes("list")) forms = forms.filter((form) => form !== "text" && form !== "number");
    if (path.join(".") !== "agent" && forms.includes(agents[0]) && forms.includes("mapping"))
      forms = ["as `agent`", ...forms.filter((form) => form === "list")];
    return forms.join() === "text" ? "" : ` (${forms.join(", ")})`;
  };
  const keysUnder = (node, path, above) =>
    formsOf(node).flatMap((form) => [
      ...(form.items && !form.items.$ref ? keysUnder(form.items, path, above) : []),
      ...(form.additionalProperties ? keysUnder(form.additionalProperties, [...path, "NAME"], above) : []),
      ...Object.entries(form.properties ?? {})
        .filter(([, { description }]) => !above.includes(description))
        .flatMap(([key, inner]) => [
          { path: [...path, key], node: inner },
          ...keysUnder(inner, [...path, key], [...above, inner.description]),
        ]),
    ]);
  // A key that several places share is listed once: under `roles` if a role has it, and otherwise under its shortest path.
  const all = keysUnder(schema, [], []);
  const rank = ({ path }) => (path[0] === "roles" && path.length === 3 ? 0 : path.length);
  const ranked = all.toSorted((a, b) => rank(a) - rank(b));
  return all
    .filter((key) => key === ranked.find(({ node }) => node.description === key.node.description))
    .map(
      ({ path, node }) =>
        `${path.length > 1 ? "  " : ""}- ${code(path.join("."))}${kindOf(path, node)}: ${node.description}`,
    )
    .join("\n");
}

export async function reference() {
  const parts = { commands: await commands(), keys: await keys() };
  return readFileSync(PAGE, "utf8").replace(
    /(<!-- generated: (\w+) -->)[\s\S]*?(<!-- end -->)/g,
    (_, open, name, close) => [open, parts[name], close].join("\n\n"),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, await reference());
