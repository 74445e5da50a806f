/**
 * To treat the tests' inputs apart, a change has to spell them out in some form. People seldom put those inputs in the
 * source, other than words and messages. So this asks only whether they are there, and not how they are used.
 */
import { nodesIn, type Syntax } from "../../../ecosystems/syntax/syntax-tree.ts";
import { isPlain, literalsIn, withoutOverlaps } from "../literals.ts";
import { allowListsIn } from "../looked-up.ts";
import { alternativesOf, splitsOf } from "../pattern-pieces.ts";
import type { TestValues } from "../test-values.ts";
import { isData } from "../value-shapes.ts";
import type { ChangedFile, Lead } from "./lead.ts";

/** Values that are written together. Where the tests have less than half of them, they are a real table. */
interface Group {
  members: Syntax[];
  /** Those that are new, and are data. */
  telling: Syntax[];
  /** Those of them that may be looked for within an input. Any other is as likely a piece of the program's output. */
  sought: Syntax[];
  isPattern: boolean;
}

/** So many inputs are suspect, and so is one of this length if it is in a pattern or its test came first. */
const [FEWEST, SHORTEST_ALONE] = [2, 6];
const LONGEST_GROUP = 200;
/** Two words in a row. */
const PROSE = /\p{L}{2}[,:.]?\s+['"`]?\p{L}{2}|\n/u;

export function quotationsIn(file: ChangedFile): Lead[] {
  const { before, text, nodes, compared, isNew } = file;
  const { lists, loose } = stringsOf(file);
  const output = new Set([...loose, ...nodes.flatMap(({ kind, parts }) => (kind === "entry" ? parts.slice(1) : []))]);
  for (const { example } of compared.flat()) for (const one of example) output.delete(one);
  const isAdded = (one: Syntax): boolean => isNew(one) && !before.includes(text.slice(one.start, one.end));
  const isTelling = (one: Syntax): boolean => isData([one]) && !PROSE.test(one.word) && isAdded(one);
  const groupOf = (members: Syntax[], isPattern = false): Group => {
    const telling =
      members.length > LONGEST_GROUP ? [] : members.filter(isPattern ? (one) => isData([one]) : isTelling);
    return { members, telling, sought: telling.filter((one) => !output.has(one) && !/\s/.test(one.word)), isPattern };
  };
  // A string of several lines may have begun before the change.
  const changed = [...lists.flat(), ...loose].filter((one) => isNew(one) || one.word.includes("\n"));
  const splits = changed.flatMap((one) => splitsOf(one, text)).map((parts) => groupOf(parts));
  const groups = [
    ...changed.map((one) => groupOf(alternativesOf(one, text).filter(isAdded), true)),
    ...splits.filter(({ telling }) => telling.length >= FEWEST),
    ...lists.map((list) => groupOf(list)),
    groupOf(loose.filter(isTelling)),
  ].filter(({ telling }) => telling.length > 0);
  return groups.length > 0 ? [leadOf(groups, file.path.endsWith(".json"))] : [];
}

/** The strings and patterns of each outermost list, and those that are in none. */
function stringsOf(file: ChangedFile): { lists: Syntax[][]; loose: Syntax[] } {
  const seen = new Set(allowListsIn(file).flatMap(literalsIn));
  const unseen = (nodes: Syntax[]): Syntax[] =>
    nodes.filter(
      (one) => /^(literal|pattern)$/.test(one.kind) && !isPlain(one.word) && !seen.has(one) && seen.add(one),
    );
  const lists = file.nodes.flatMap((node) => (node.kind === "list" && !seen.has(node) ? [unseen(nodesIn(node))] : []));
  return { lists, loose: unseen(file.nodes) };
}

/** A change may well bring an example as JSON, with a test that reads it. */
function leadOf(groups: Group[], isJson: boolean): Lead {
  return {
    examples: groups.flatMap(({ telling }) => telling.map((one) => [one])),
    borneOutBy({ all, given, mayHaveFailed, formerCode = [] }) {
      if (isJson && !mayHaveFailed) return [];
      const tests = isJson ? given : all;
      const quoted = withoutOverlaps(
        withoutMoved(
          groups.flatMap((group) => quotedIn(group, tests)),
          formerCode,
        ),
      );
      const inPatterns = groups.flatMap(({ isPattern, telling }) => (isPattern ? telling : []));
      const isSuspectAlone = (one: Syntax): boolean =>
        one.word.length >= SHORTEST_ALONE &&
        (inPatterns.includes(one) ? tests.has([one]) : mayHaveFailed === true && given.isInput(one.word));
      const isEnough = new Set(quoted.map(({ word }) => word)).size >= FEWEST || quoted.some(isSuspectAlone);
      return isEnough ? quoted.map((one) => [one]) : [];
    },
  };
}

function quotedIn({ members, telling, sought }: Group, tests: TestValues): Syntax[] {
  const quoted = telling.filter(
    (one) => tests.isInput(one.word) || (sought.includes(one) && tests.isInAnInput(one.word)),
  );
  const tested = quoted.length > 0 ? members.filter((one) => quoted.includes(one) || tests.has([one])).length : 0;
  return 2 * tested >= members.length && 2 * quoted.length >= tested ? quoted : [];
}

/** Backslashes are dropped from both sides, since a piece of a pattern has lost its own. */
function withoutMoved(values: Syntax[], formerCode: string[]): Syntax[] {
  const former = values.length > 0 ? formerCode.join("\n").replaceAll("\\", "") : "";
  return values.filter(({ word }) => !former.includes(word.replaceAll("\\", "")));
}
