import { type Place, parsed, type Syntax } from "./data.ts";

/** Offsets: where a member's key starts, where its value starts, and where that ends. */
interface Member {
  key: string;
  start: number;
  value: number;
  end: number;
}

export const json: Syntax = {
  parse: (text) => parsed(() => JSON.parse(text.replace(/^\uFEFF/, ""))),
  restore(edited, original, place) {
    const [then, now] = [find(original, place), find(edited, place)];
    if (now && then) return splice(edited, now.value, now.end, original.slice(then.value, then.end));
    if (now) return without(edited, now);
    return then ? append(edited, place, original, then) : edited;
  },
};

function splice(text: string, from: number, to: number, insert = ""): string {
  return text.slice(0, from) + insert + text.slice(to);
}

function without(text: string, { start, end }: Member): string {
  const comma = /^\s*,\s*/.exec(text.slice(end));
  if (comma) return splice(text, start, end + comma[0].length);
  const before = text.slice(0, start).trimEnd();
  return splice(text, before.length - (before.endsWith(",") ? 1 : 0), end);
}

/** The member goes last in its object, with the white space that it had in front of it. */
function append(text: string, place: Place, original: string, { start, end }: Member): string {
  const open = opening(text, place.slice(0, -1));
  if (open === undefined) return text;
  const last = members(text, open).at(-1);
  const member = original.slice(original.slice(0, start).trimEnd().length, end);
  return last ? splice(text, last.end, last.end, `,${member}`) : splice(text, open + 1, open + 1, member);
}

function opening(text: string, place: Place): number | undefined {
  const offset = place.length === 0 ? text.indexOf("{") : find(text, place)?.value;
  return offset !== undefined && text[offset] === "{" ? offset : undefined;
}

/** Of two members with one key, the last counts, as it does for `JSON.parse`. */
function find(text: string, place: Place): Member | undefined {
  const open = opening(text, place.slice(0, -1));
  return open === undefined ? undefined : members(text, open).findLast(({ key }) => key === place.at(-1));
}

function members(text: string, open: number): Member[] {
  const tokens = /"(?:[^"\\]|\\.)*"|[{}[\],]|[^\s"{}[\],:]+/g;
  const found: Member[] = [];
  let [depth, member]: [number, Member | undefined] = [0, undefined];
  tokens.lastIndex = open + 1;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (depth === 0 && token === "}") break;
    if (depth === 0 && token === ",") member = undefined;
    else if (member) {
      member.value ||= match.index;
      member.end = tokens.lastIndex;
      depth += Number(token === "{" || token === "[") - Number(token === "}" || token === "]");
    } else {
      member = { key: JSON.parse(token), start: match.index, value: 0, end: 0 };
      found.push(member);
    }
  }
  return found;
}
