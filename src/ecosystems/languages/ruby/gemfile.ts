/** A Gemfile is a program, so only the usual ways to write a source are seen. */
import type { Guard } from "../../guards/guard.ts";
import { revertNewSources } from "../../guards/new-sources.ts";
import { type BlockWords, everyStatement, statementsOf, stringsIn } from "../../syntax/statements.ts";
import { QUOTED } from "../../syntax/test-syntax.ts";
import { patternTokens } from "../../syntax/tokens.ts";

const tokens = patternTokens(/#.*/, QUOTED);
const BLOCKS: BlockWords = {
  opens: (word, isFirst) => word === "do" || (isFirst && /^(if|unless|case|def|begin)$/.test(word)),
  close: "end",
};

const SOURCE = /^(source|git|github|path)\b(?!=)/;
const OPTION = /(\w+)"?(?::(?!:)|=>)("[^"]*"|[^,]*)/g;
/** Any other option names a source, since a Gemfile can define its own with `git_source`. */
const NO_SOURCE = /^(groups?|require|platforms?|install_if|force_ruby_platform|branch|tag|ref|submodules)$/;

export const gemfileSources: Guard = {
  applies: (path) => /(^|\/)(Gemfile|gems\.rb|[^/]+\.gemfile)$/.test(path),
  revert: revertNewSources((text, { tooling, isRegistry }) =>
    everyStatement(statementsOf(text, tokens, BLOCKS)).flatMap(({ head, body, within }) => {
      const [name = ""] = stringsIn(head);
      // Without a block, a source serves every gem.
      if (SOURCE.test(head) && body.length === 0) return isRegistry(name) ? [] : placeOf(head);
      if (!/^gem\b/.test(head) || !tooling.includes(name)) return [];
      const options = [head, ...body.map((part) => part.head)]
        .flatMap((part) => [...part.matchAll(OPTION)])
        .flatMap(([, key = "", value]) => (NO_SOURCE.test(key) ? [] : `${key} ${value}`));
      const blocks = within.filter((block) => SOURCE.test(block)).map(placeOf);
      return [...options, ...blocks].map((source) => `${name} ${source}`);
    }),
  ),
};

/** Bundler finds a gem by its gemspec in any folder that is a source, even one that was added for another gem. */
export const gemspecName: Guard = {
  applies: (path) => path.endsWith(".gemspec"),
  revert: revertNewSources((text, { tooling }) =>
    [...text.matchAll(/(?:\.name\s*=|Specification\.new)[\s(]*["']([\w.-]+)/g)]
      .map(([, name = ""]) => name)
      .filter((name) => tooling.includes(name)),
  ),
};

function placeOf(head: string): string {
  return `${SOURCE.exec(head)?.[0]} ${stringsIn(head)[0] ?? head}`;
}
