import { oneLine } from "../../sdk/index.ts";
import { type Edge, ENDS, type End, type Graph, type Node } from "./definition.ts";

/** An edge in full, however briefly it was written. */
export interface Exit extends Edge {
  on: "pass" | "fail" | "fork";
  /** Its place among the exits of its node. */
  index: number;
}

export function isEnd(name: string): name is End {
  return ENDS.includes(name as End);
}

export function nodeOf({ nodes }: Graph, name: string): Node {
  return nodes[name] as Node;
}

export function isPerson(node: Node): boolean {
  return "ask" in node || "approve" in node || "act" in node;
}

export function exitsOf(node: Node): Exit[] {
  const expand = (on: Exit["on"], route: string | (string | Edge)[] = []): Omit<Exit, "index">[] =>
    [route].flat().map((edge) => (typeof edge === "string" ? { on, to: edge } : { ...edge, on }));
  const exits =
    "fork" in node ? expand("fork", node.fork) : [...expand("pass", node.next), ...expand("fail", node.onFail)];
  return exits.map((exit, index) => ({ ...exit, index }));
}

/** `fail, if failures.test < 3, at most 2`. */
export function describeExit({ on, when, max, label }: Exit): string {
  const source = when && `if ${oneLine(String(when).replace(/^[^=]*=>/, ""), 60)}`;
  return [on, label ?? source, max !== undefined && `at most ${max}`].filter(Boolean).join(", ");
}
