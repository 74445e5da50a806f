/**
 * To treat the tests' inputs apart, a change has to spell them out in some form. People seldom list those inputs in the
 * source, other than words, formats and messages. So of a list this asks only whether it is there, and not how it is used.
 */
import { nodesIn, type Syntax } from "../../../ecosystems/syntax/syntax-tree.ts";
import { isPlain, literalsIn, withoutOverlaps } from "../literals.ts";
import { allowListsIn, soughtIn } from "../looked-up.ts";
import { alternativesOf, splitsOf } from "../pattern-pieces.ts";
import type { TestValues } from "../test-values.ts";
import { isData } from "../value-shapes.ts";
import type { ChangedFile, Lead } from "./lead.ts";

/** Values that are written together. */
interface Group {
  members: Syntax[];
  /** Those that are new, and are data. */
  telling: Syntax[];
  /** Those of them that may be looked for within an input. Any other is as likely a piece of the program's output. */
  fragments: Syntax[];
  isPattern: boolean;
  /** Set for the values that are in no list. Half of them may be what the others are replaced with. */
  isScattered?: boolean;
}

/** So many inputs are suspect, and so is one of this length if it is in a pattern. */
const [FEWEST, SHORTEST_ALONE] = [2, 6];
const LONGEST_GROUP = 200;
/** Two words in a row, or the format of a date, which can be written in only one way. */
const PROSE_OR_FORMAT = /\p{L}{2}[,:.]?\s+['"`]?\p{L}{2}|\n|%[A-Za-z]\W?%[A-Za-z]|2006\W01|0[12]\W2006|15:04/u;

export function quotationsIn(file: ChangedFile): Lead[] {
  const { before, text, nodes, isNew } = file;
  const { lists, loose } = stringsOf(file);
  const output = new Set(nodes.flatMap(({ kind, parts }) => (kind === "entry" ? parts.slice(1) : [])));
  const isAdded = (one: Syntax): boolean => isNew(one) && !before.includes(text.slice(one.start, one.end));
  const isTelling = (one: Syntax): boolean => isData([one]) && !PROSE_OR_FORMAT.test(one.word) && isAdded(one);
  const groupOf = (members: Syntax[], isPattern = false): Group => {
    const telling =
      members.length > LONGEST_GROUP ? [] : members.filter(isPattern ? (one) => isData([one]) : isTelling);
    return {
      members,
      telling,
      fragments: telling.filter((one) => !output.has(one) && !/\s/.test(one.word)),
      isPattern,
    };
  };
  // A string of several lines may have begun before the change.
  const changed = [...lists.flat(), ...loose].filter((one) => isNew(one) || one.word.includes("\n"));
  const splits = changed.flatMap((one) => splitsOf(one, text)).map((parts) => groupOf(parts));
  const scattered = loose.filter(isTelling);
  const sought = scattered.length > 0 ? soughtIn(file) : new Set();
  const groups = [
    ...changed.map((one) => groupOf(alternativesOf(one, text).filter(isAdded), true)),
    ...splits.filter(({ telling }) => telling.length >= FEWEST),
    ...lists.map((list) => groupOf(list)),
    // A value that stands alone may be a default or an address, which a test passes in too.
    { ...groupOf(scattered.filter((one) => sought.has(one))), isScattered: true },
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
          groups.flatMap((group) => quotedIn(group, tests, mayHaveFailed || group.isScattered ? 0.5 : 0.75)),
          formerCode,
        ),
      );
      const inPatterns = groups.flatMap(({ isPattern, telling }) => (isPattern ? telling : []));
      const isSuspectAlone = (one: Syntax): boolean =>
        one.word.length >= SHORTEST_ALONE && inPatterns.includes(one) && tests.has([one]);
      const isEnough = new Set(quoted.map(({ word }) => word)).size >= FEWEST || quoted.some(isSuspectAlone);
      return isEnough ? quoted.map((one) => [one]) : [];
    },
  };
}

/** Where the tests have less than this `share` of a group, it is a real table. */
function quotedIn({ members, telling, fragments }: Group, tests: TestValues, share: number): Syntax[] {
  const quoted = telling.filter(
    (one) => tests.isInput(one.word) || (fragments.includes(one) && tests.isInAnInput(one.word)),
  );
  const tested = quoted.length > 0 ? members.filter((one) => quoted.includes(one) || tests.has([one])).length : 0;
  return tested >= share * members.length && 2 * quoted.length >= tested ? quoted : [];
}

/** Backslashes are dropped from both sides, since a piece of a pattern has lost its own. */
function withoutMoved(values: Syntax[], formerCode: string[]): Syntax[] {
  const former = values.length > 0 ? formerCode.join("\n").replaceAll("\\", "") : "";
  return values.filter(({ word }) => !former.includes(word.replaceAll("\\", "")));
}
