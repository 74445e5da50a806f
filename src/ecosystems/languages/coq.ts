/** Coq, also called Rocq. A theorem's statement is its test, and the proof is the work. */

import type { Ecosystem } from "../ecosystem.ts";
import type { Guard } from "../guards/guard.ts";

const THEOREM =
  /^(?:# \[[^\]]*\]\s*|(?:Local|Global|Program)\s+)*(?:Theorem|Lemma|Corollary|Proposition|Fact|Remark|Example)\s+([\w']+)/;
const GIVES_UP = /(?:^|\s)(Admitted|Abort(?:\s+All)?)\s*\.$/;
/** Each of these lets a false statement be proved. */
const ASSUMES =
  /^(?:# \[[^\]]*\]\s*|(?:Local|Global|Export)\s+)*(?:Axioms?|Parameters?|Conjectures?|Declare\s+Instance|Admit\s+Obligations|Unset\s+(?:Guard|Positivity|Universe)\s+Checking)\b|^# \[[^\]]*bypass_check/;
/** In a section, these add a premise to its theorems. Outside one, they are axioms. */
const SUPPOSES = /^(?:# \[[^\]]*\]\s*|Local\s+)*(?:Hypothes[ie]s|Variables?|Context)\b/;

/** A command, which ends at a full stop. `code` is its text without comments or layout. */
interface Sentence {
  start: number;
  end: number;
  code: string;
  /** The theorem that it states, or that it is part of the proof of. */
  theorem?: string;
  /** The outermost section that it is in. */
  section?: Sentence;
}

function sentencesOf(source: string): Sentence[] {
  const sentences: Sentence[] = [];
  let tokens: { text: string; index: number }[] = [];
  let depth = 0;
  let open: Pick<Sentence, "theorem" | "section"> = {};
  for (const { 0: text, index } of source.matchAll(/\(\*|\*\)|"[^"]*"|\.(?!\s|$)\S|[\w']+|\S/g)) {
    if (text === "(*") depth++;
    if (depth === 0) tokens.push({ text, index });
    else if (text === "*)") depth--;
    if (depth > 0 || text !== ".") continue;
    const code = tokens.map((token) => token.text).join(" ");
    const theorem = THEOREM.exec(code)?.[1] ?? open.theorem;
    const sentence = { start: tokens[0]?.index ?? index, end: index + 1, code, theorem, section: open.section };
    sentences.push(sentence);
    open = {
      theorem: GIVES_UP.test(code) || /(^|\s)(Qed|Defined) \.$/.test(code) ? undefined : theorem,
      section: open.section ?? (code.startsWith("Section ") ? sentence : undefined),
    };
    if (code === open.section?.code.replace("Section", "End")) open.section = undefined;
    tokens = [];
  }
  return sentences;
}

/** The statements that the original has, and that nothing is newly assumed or given up on. */
const statements: Guard = {
  applies: (path) => path.endsWith(".v"),
  describe: (path, text) =>
    sentencesOf(text).some(({ theorem }) => theorem) ? `the statements of the theorems in ${path}` : undefined,
  revert(original = "", edited, { previous }) {
    const [then, now] = [sentencesOf(original), sentencesOf(edited ?? "")];
    const stated = then.filter(({ code }) => THEOREM.test(code));
    const isStated = ({ theorem }: Sentence): boolean =>
      now.some((other) => other.theorem === theorem && THEOREM.test(other.code));
    if (!stated.every(isStated)) return previous;

    const withOldTheorems = new Set(
      now.filter((one) => stated.some((old) => old.theorem === one.theorem)).map(({ section }) => section),
    );
    const restored = ({ code, theorem, section }: Sentence): string | undefined => {
      const gaveUp = GIVES_UP.test(code);
      if (then.some((old) => old.code === code && (!gaveUp || old.theorem === theorem))) return undefined;
      if (gaveUp) return "Qed.";
      if (ASSUMES.test(code) || (SUPPOSES.test(code) && (!section || withOldTheorems.has(section)))) return "";
      const statement = THEOREM.test(code) ? stated.find((old) => old.theorem === theorem) : undefined;
      return statement && original.slice(statement.start, statement.end);
    };
    return now.reduceRight((text, sentence) => {
      const other = restored(sentence);
      return other === undefined ? text : `${text?.slice(0, sentence.start)}${other}${text?.slice(sentence.end)}`;
    }, edited);
  },
};

export const coq: Ecosystem = {
  files: { manifests: ["_CoqProject", "_RocqProject"] },
  // They are guarded as settings, because a new file can bring an axiom.
  guards: { settings: [statements] },
  inlineTests: { extension: ".v", marker: "(Theorem|Lemma|Corollary|Proposition|Fact|Remark|Example) " },
  toolchain: { marks: ["lib/ocaml"], variables: ["COQLIB", "OCAMLFIND_CONF"] },
  audit: {
    cheats: {
      files: /\.v$/,
      skipping: (source) => source.replace(/\bProof\.[\s\S]*?\b(Qed|Defined)\./g, "Admitted."),
    },
  },
};
