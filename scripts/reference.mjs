// Writes the generated parts of docs/reference.md from the built CLI and its JSON Schema: npm run reference
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const DIST = new URL(`../${process.env.PAWL_DIST ?? "dist"}/`, import.meta.url);
export const PAGE = new URL("../docs/reference.md", import.meta.url);

const code = (text) => `\`${text}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head, rows) => [head, head.map(() => "---"), ...rows].map(row).join("\n");

/** Flags that a command shares with `run` are named, and not described again. */
async function commands() {
  const program = (await import(new URL("cli/main.js", DIST))).define(() => {});
  const help = program.createHelp();
  const all = help.visibleCommands(program).filter((command) => command.name() !== "help");
  const optionsOf = (command) => help.visibleOptions(command).filter(({ long }) => long !== "--help");
  const usage = (command) => code(help.subcommandTerm(command).replace(" [options]", ""));
  const ofRun = new Set(optionsOf(all[0]).map((option) => option.flags + option.description));
  const flags = all.flatMap((command) => {
    const options = optionsOf(command);
    const same = options.filter((option) => command !== all[0] && ofRun.has(option.flags + option.description));
    const shared = same.length > 2 ? same : [];
    const own = options.filter((option) => !shared.includes(option));
    const rows = [
      ...own.map((option) => [code(option.flags), help.optionDescription(option)]),
      ...(shared.length > 0 ? [["", `as for \`run\`: ${shared.map(({ long }) => code(long)).join(", ")}`]] : []),
    ];
    return rows.map((cells, index) => [index === 0 ? code(command.name()) : "", ...cells]);
  });
  return [
    table(
      ["command", "what it does"],
      all.map((command) => [usage(command), command.description()]),
    ),
    "### Flags",
    table(["command", "flag", "meaning"], flags),
  ].join("\n\n");
}

async function keys() {
  const schema = JSON.parse(readFileSync(new URL("pawl.schema.json", DIST), "utf8"));
  const formsOf = (node) =>
    node.$ref ? formsOf(schema.definitions[node.$ref.split("/").at(-1)]) : (node.anyOf?.flatMap(formsOf) ?? [node]);
  const WORDS = { string: "text", integer: "number", array: "list", object: "mapping", boolean: "true or false" };
  const takes = (node) =>
    formsOf(node).flatMap(
      (form) => (form.enum ?? (form.const && [form.const]))?.map(code) ?? WORDS[form.type] ?? form.type,
    );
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
  // A key that several places share has one row: under `roles` if a role has it, and otherwise under its shortest path.
  const all = keysUnder(schema, [], []);
  const rank = ({ path }) => (path[0] === "roles" && path.length === 3 ? 0 : path.length);
  const ranked = all.toSorted((a, b) => rank(a) - rank(b));
  const rows = all
    .filter((key) => key === ranked.find(({ node }) => node.description === key.node.description))
    .map(({ path, node }) => [code(path.join(".")), [...new Set(takes(node))].join(", "), node.description]);
  return table(["key", "takes", "meaning"], rows);
}

export async function reference() {
  const parts = { commands: await commands(), keys: await keys() };
  return readFileSync(PAGE, "utf8").replace(
    /(<!-- generated: (\w+) -->)[\s\S]*?(<!-- end -->)/g,
    (_, open, name, close) => [open, parts[name], close].join("\n\n"),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, await reference());
