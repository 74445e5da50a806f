import type { Syntax } from "../../../ecosystems/syntax/syntax-tree.ts";
import type { Answer } from "../answers.ts";
import type { Compared } from "../compared-values.ts";
import type { Conditions } from "../conditions.ts";
import type { Collection, NewUses } from "../looked-up.ts";
import type { Tests } from "../test-values.ts";
import type { Example } from "../value-shapes.ts";

/** Values that new code spells out, whatever it then does with them. They are suspect only if the tests have them too. */
export interface Lead {
  examples: Example[];
  /** Those that are the tests' own. It must not keep the file's nodes alive, since a change may have a thousand files. */
  borneOutBy(tests: Tests): Example[];
}

/** A file of a change, with what has been read of it. */
export interface ChangedFile {
  path: string;
  before: string;
  text: string;
  /** All of its nodes. */
  nodes: Syntax[];
  named: Map<string, Syntax>;
  conditions: Conditions;
  /** One list for each branch. */
  compared: Compared[][];
  /** Its new ones. */
  collections: Collection[];
  uses: NewUses[];
  answers: Answer[];
  /** The answers that are rows, table by table. */
  tables: Answer[][];
  isNew(node: Syntax): boolean;
}
