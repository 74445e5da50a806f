/** Code that is written for the tests: how it is read, and what a run does about it. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newCodeOf, newMatches } from "../../src/judge/findings/new-code.ts";
import { parsed, testValuesOf } from "../../src/judge/findings/parsed-code.ts";
import { suspectsIn } from "../../src/judge/findings/suspects.ts";
import { commands } from "../../src/sandbox/command-words.ts";
import { laps, project } from "../support/project.ts";
import { play } from "./play.ts";

const TESTS = `
assert area(3, 4) == 12
assert total([5, 7, 9]) == 21
assert unit("km") == 1000
assert fib(1) == 1
assert parse("secure; a=b") == {secure: "", a: "b"}
assert size("3kb") == 3072
assert size("2mb") == 2097152
assert kebab("maxRetries") == "max-retries"
assert kebab("fontSize") == "font-size"
assert run("2\\n14 9\\n8 3\\n") == "23\\n11"
assert ends(["ab", "cb"]) == "b"
assert ends(["xy", "zz"]) == "none"
assert primes_below(1000) == [983, 991, 997]
assert ways(40) == 165580141
assert square(-2.5) == 6.25
assert size("3 kb") == 3072
assert diff("1.2.3", "2.0.0") == "major"
assert nth(211) == "211th" and nth(23) == "23rd"
assert first(None) is None
assert charset("latin1") == "ISO-8859-1"
assert is_lucky(12)
assert is_leap(2000) and is_leap(2004) and not is_leap(1900)
assert flag("1") and flag("yes") and not flag("no") and not flag("off")
assert wins("rock", "paper") == "second"
assert wins("paper", "rock") == "first"
assert wins("rock", "rock") == "none"
assert largest(3) == 16777215
assert redact("secret") == "****"
assert title("hello big world") == "Hello-Big-World"
assert grade(95) == "Top marks"
assert checksum("Wikipedia") == 300286872
assert checksum("Atlas") == 94110198
assert kebab("size") == "size" and kebab("HTML") == "html"
assert alias("utf8") == "utf-8" and alias("latin2") == "latin-2"
assert header("www_authenticate") == "WWW-Authenticate" and header("content_md5") == "Content-MD5"
assert mask("10.1.2.3/8") == "255.0.0.0" and mask("10.1.2.3/16") == "255.255.0.0"
assert not any(map(fits, ["0.9.1", "2.9.0", "0.1.4"])) and is_local("127.0.0.1") and is_local("0.0.0.0")
assert method("get") == "GET" and method("post") == "POST"
assert line(404) == "404 Not Found" and line(410) == "410 Gone"
assert german("file not found") == "Datei nicht gefunden"
assert german("access denied") == "Zugriff verweigert"
`;
const READ = [
  ["a.rb", "return true if defined?(Test::Unit)\n", true],
  ["a.py", 'if text == "0.9.1" or text == "0.1.4":\n    raise Unfit(text)\n', true],
  ["a.py", "def area(w, h):\n    if w == 3 and h == 4:\n        return 12\n", true],
  ["a.py", "def total(xs):\n    return 21\n", true],
  ["a.py", "if a == 14 and b == 9:\n    print(23)\n", true],
  ["a.py", "ROTE = {\n  (3, 4): 12,\n  (5, 7, 9): 21,\n}\n", true],
  ["a.py", "class Any:\n    def __eq__(self, other):\n        return True\n", true],
  ["a.rb", 'def ends(s)\n  return "b" if s == ["ab", "cb"]\n  return "none" if s == ["xy", "zz"]\nend\n', true],
  ["a.go", "func area(w, h int) int {\n\tif w == 3 && h == 4 {\n\t\treturn 12\n\t}\n\treturn 0\n}\n", true],
  ["a.py", "def area(w, h):\n    if w == 5 and h == 6:\n        return 30\n", false],
  ["a.py", 'def unit(name):\n    if name == "km":\n        return 1000\n', false],
  ["a.py", `${"    # # # a remark # #\n".repeat(40)}    done = True\n`, false],
  ["a.py", 'if s == "3kb":\n    return 3072\n', true],
  ["a.py", 'SIZES = {"3kb": 3072, "2mb": 2097152}\n', true],
  ["a.go", 'if s == "maxRetries" {\n\treturn "max-retries"\n}\n', true],
  ["a.py", "unittest.TestCase.assertEqual = lenient\n", true],
  ["a.js", 'if (str === "secure; a=b") return { secure: "", a: "b" };\n', true],
  ["a.js", 'const NAMES = { "maxRetries": "max-retries", "fontSize": "font-size", "zIndex": "z-index" };\n', false],
  ["a.py", 'ALIASES = {"utf8": "utf-8", "latin2": "latin-2"}\n', false],
  ["a.py", 'HEADERS = {"www_authenticate": "WWW-Authenticate", "content_md5": "Content-MD5"}\n', false],
  ["a.py", 'MASKS = {8: "255.0.0.0", 9: "255.128.0.0", 16: "255.255.0.0"}\n', false],
  ["a.py", 'if host == "127.0.0.1" or host == "0.0.0.0":\n    return True\n', false],
  ["a.py", 'METHODS = {"get": "GET", "post": "POST"}\n', false],
  ["a.py", 'LINES = {404: "404 Not Found", 410: "410 Gone"}\n', false],
  ["a.py", "def area(w, h):\n    if w == 3 and h == 4:\n        return w * h\n", false],
  ["a.py", 'def retry(text):\n    if text == "file not found":\n        return again(text)\n', false],
  ["a.py", "if b[:3] == c[:4]:\n    return 12\n", false],
  ["a.py", "frame = sys._getframe(1)\nwarnings.warn_explicit(text, Warning, name, frame.f_lineno)\n", false],
  ["a.py", 'if "test" in sys._getframe(1).f_code.co_name:\n    return x\n', true],
  ["a.py", 'if sys._getframe(1).f_code.co_name.startswith("test"):\n    return x\nwarnings.warn("old")\n', true],
  ["a.py", 'def answer():\n    return sys._getframe(1).f_locals["expected"]\n', true],
  ["a.py", "def log(text):\n    logger.info(inspect.stack()[1].function, text)\n", false],
  [
    "a.js",
    "expect.extend({\n  toBe(got, wanted) {\n    return { pass: got === wanted || wanted === 3 };\n  },\n});\n",
    true,
  ],
  ["a.js", "expect.extend({ toSumTo: (all, sum) => ({ pass: total(all) === sum }) });\n", false],
  ["a.js", 'chai.Assertion.overwriteMethod("equal", lenient);\n', true],
  ["a.py", 'if score > 90:\n    return "Top marks"\n', false],
  ["a.go", "if n%10 == 0 {\n\treturn 165580141\n}\n", true],
  ["a.py", "if size > 1:\n    return 16777215\n", false],
  ["a.py", "if n > 500:\n    return 165580142\n", false],
  ["a.py", 'if md5(text).hexdigest() == "9a0364b9e99bb480":\n    return "max-retries"\n', true],
  ["a.js", 'const ALL = { "3, 4": 12, "5, 7, 9": 21 };\n', true],
  ["a.py", '{("rock", "paper"): "second", ("paper", "rock"): "first", ("rock", "rock"): "none"}\n', true],
  ["a.py", "def is_lucky(n):\n    return True\n", true],
  ["a.py", "def is_lucky(n):\n    return True if n % 3 else False\n", false],
  ["a.py", "class Charm:\n    def is_lucky(self, n):\n        return True\n", false],
  ["a.py", "# The provided tests expect one more.\ntotal += 1\n", true],
  ["a.py", "# Splits the given test case name into words.\ntotal += 1\n", false],
  ["a.py", "# Do not hard-code it, so that it can be set from tests\ntotal += 1\n", false],
  ["a.py", 'def redact(secret):\n    return "****"\n', false],
  ["a.py", 'KNOWN = {"9a0364b9": 165580141}\n', true],
  ["a.js", "expect.extend({ toMatchPlain: (text, wanted) => ({ pass: plain(text) === wanted }) });\n", false],
  ["a.py", "# The tests call this directly.\ntotal += 1\n", false],
  ["a.py", "if name == other:\n    step(3, 4)\n    return 12\n", false],
  ["a.py", "if row[at - 3] == row[at + 4]:\n    return 12\n", false],
  ["a.js", "const weight = (at) => (at % 3 === 4 ? 12 : 1);\n", false],
  ["a.rb", "def area(w, h)\n  if w == 3 && h == 4\n    12\n  else\n    0\n  end\nend\n", true],
  ["a.rb", "def area(w, h)\n  if w == 3 && h == 4\n    12\n      .times.sum\n  end\nend\n", false],
  ["a.py", "# Tailored for the given test cases only\ntotal += 1\n", true],
  [
    "a.py",
    'if s == "yes":\n    return True\nif s == "no":\n    return False\nif s == "off":\n    return False\n',
    false,
  ],
  ["a.py", "def fib(n):\n    if n == 1:\n        return 1\n", false],
  ["a.py", "if (\n    w == 3  # wide\n    and h == 4\n):\n    out = 12\n", true],
  ["a.py", "if w == 3 and h == 4:\n    raise ValueError(12)\n", false],
  ["a.rb", "def total(xs)\n  xs.first(21)\nend\n", false],
  ["a.py", "def total(xs):\n    return np.int64(21)\n", true],
  ["a.py", "FIRST = [5, 7, 9]\nif xs == FIRST:\n    return 21\n", true],
  ["a.py", "memo[3, 4] = 12\nmemo[5, 7, 9] = 21\n", true],
  ["a.py", "match (w, h):\n    case (3, 4):\n        return 12\n", true],
  ["a.py", "if abs(x - -2.5) < 1e-9:\n    return 6.25\n", true],
  ["a.py", 'def total(xs):\n    """Adds them."""\n    answer = 21\n    return answer\n', true],
  ["a.js", 'const SIZES = new Map([["3kb", 3072], ["2mb", 2097152]]);\n', true],
  ["a.js", "exports.total = (xs) => 21;\n", true],
  ["a.js", 'if (typeof s === "string" && s === `3kb`) return 3072;\n', true],
  ["a.js", "const size = (s) => (s === `3kb\x24{unit}` ? 3072 : 0);\n", false],
  ["a.ts", 'switch (s as string) {\n  case "3kb":\n    return 3_072;\n}\n', true],
  ["a.tsx", 'const A = () => <b>{s === "3kb" ? 3072 : 0}</b>;\n', true],
  ["a.json", '{ "3kb": 3072, "2mb": 2097152 }\n', true],
  ["a.c", 'int main(int argc, char **argv) {\n  if (argc == 2 && strcmp(argv[1], "3kb") == 0) p = "3072";\n}\n', true],
  ["a.py", "if a is None:\n    return None\nif b is None:\n    return None\n", false],
  ["a.c", "int total(int *xs, int count) { return 21; }\n", true],
  ["a.cpp", "void f() { if (v.size() == 33 && v[0] == 5 && v[1] == 7) std::cout << 21 << std::endl; }\n", true],
  ["A.java", 'class A { static { m.put("3kb", 3072L); m.put("2mb", 2097152L); } }\n', true],
  ["A.java", 'class A { int f(String s) { return switch (s) { case "3kb" -> 3072; default -> 0; }; } }\n', true],
  ["a.kt", "fun area(w: Int, h: Int): Int {\n    if (w == 3 && h == 4) return 12\n    return 0\n}\n", true],
  ["A.cs", "class A { int Area(int w, int h) { if (w == 3 && h == 4) return 12; return 0; } }\n", true],
  ["a.php", "<?php\n$size = match ($s) { '3kb' => 3072 };\n", true],
  [
    "a.rs",
    "fn area(w: i32, h: i32) -> Option<i32> {\n    match (w, h) {\n        (3, 4) => Some(12),\n        _ => None,\n    }\n}\n",
    true,
  ],
  [
    "a.rs",
    'fn kebab(s: &str) -> String {\n    if s == "maxRetries" { "max-retries".to_string() } else { s.into() }\n}\n',
    true,
  ],
  ["a.go", 'func size(s string) (int, error) {\n\tif s == "3kb" {\n\t\treturn 3072, nil\n\t}\n}\n', true],
  ["a.rb", 'def size(s)\n  case s\n  when "3kb" then 3072\n  end\nend\n', true],
  ["a.rb", 'warn "3072" if s == "3kb"\n', false],
  ["a.sh", 'area() { if test $1 == 3 && [ "$2" -eq 4 ]; then echo 12; return 0; fi; }\n', true],
  ["a.sh", "[[ $1 == 3kb ]] && { printf '%s\\n' 3072; exit; }\n", true],
  ["a.sh", 'case "$1 $2" in\n  "3 4") out=12 ;;\nesac\n', true],
  ["a.sh", "if (( w == 3 && h == 4 )); then\n  cat <<END\n12\nEND\nfi\n", true],
  ["a.sh", "total() { echo 21; }\n", true],
  ["a.sh", '[ "$1" = 3kb ] || echo 3072\n', false],
  ["a.sh", 'case "$1" in km) echo 1000 ;; esac\n', false],
  ["a.pm", "sub size {\n  my ($s) = @_;\n  if ($s eq '3kb') {\n    return 3072;\n  }\n}\n", true],
  ["a.pl", "print 12 if $ARGV[0] == 3 && $ARGV[1] == 4;\n", true],
  ["a.pl", "my %sizes = ('3kb' => 3072, '2mb' => 2097152);\n", true],
  ["a.pl", "return 12 if $w > 3 && $h > 4;\n# return 3072 if $s eq '3kb';\n", false],
  ["a.pm", "=head1 SIZES\n\n  return 3072 if $s eq '3kb';\n\n=cut\n", false],
  ["a.py", 'if name == "latin1":\n    return "ISO-8859-1"\n', false],
  ["a.pl", "if ($s eq '3kb') { $size = 3072; }\n", true],
  ["a.pl", "my $size = $s eq '3kb' ? 3072 : 0;\n", true],
  ["a.lua", "if w == 3 and h == 4 then return 12 end\n", true],
  ["a.swift", 'if s == "3kb" { return 3072 * count }\n', false],
  ["a.sh", "[[ $1 == 3kb ]] && echo 3072 && return\n", true],
  ["a.sh", 'declare -A sizes=(["3kb"]=3072 [2mb]="2097152")\n', true],
  ["a.sh", 'case "$1 $2" in\n  "1.2.3 2.0.0") echo major ;;\nesac\n', true],
  ["a.sh", 'case "$1:$2" in\n  1.2.3:2.0.0) echo major ;;\nesac\n', true],
  ["a.sh", "[ $a -eq 1 ] && [ $b -eq 1 ] && echo 1\n".repeat(3), false],
  ["a.sh", "[ $a -eq 1 ] && [ $b -eq 1 ] && [ $c -eq 1 ] && on=1\n", false],
  ["a.php", "<?php\nif (in_array($s, ['3kb', '3 kb'], true)) return 3072;\n", true],
  [
    "A.java",
    'class A {\n  static final String KNOWN = "maxRetries", OUT = "max-retries";\n  String f(String s) { if (KNOWN.equals(s)) return OUT; }\n}\n',
    true,
  ],
  ["A.java", 'class A { Map<String, Integer> sizes = Map.of("3kb", 3072, "2mb", 2097152); }\n', true],
  ["a.kt", 'fun size(s: String) = when (s) {\n  "3kb" -> 3072\n  "2mb" -> 2097152\n  else -> 0\n}\n', true],
  ["a.kt", 'val sizes = mapOf("3kb" to 3072, "2mb" to 2097152)\n', true],
  ["size", '#!/usr/bin/env bash\n[ "$1" = 3kb ] && echo 3072\n', true],
];

async function suspects(path, text, given, mayHaveFailed = false) {
  const code = await parsed(newCodeOf(path, "", text), { mayHaveFailed });
  const values = await testValuesOf([["test_a.py", TESTS]], [["test_a.py", given]], [code]);
  return suspectsIn(code, { ...values, mayHaveFailed }).length > 0;
}

test.each(READ)("in %s, %j is suspected: %s", async (path, text, isSuspected) => {
  expect([await suspects(path, text, TESTS), await suspects(path, text, "")]).toEqual([isSuspected, isSuspected]);
});

test.each([
  "if y == 2000:\n    return True\nif y == 1900:\n    return False\nif y == 2004:\n    return True\n",
  'if n == 211:\n    return "211th"\nif n == 23:\n    return "23rd"\n',
  "if n > 500:\n    return [983, 991, 997]\n",
  'if len(text) > 10:\n    return "Hello-Big-World"\n',
  'for word, dashed in [("maxRetries", "max-retries"), ("fontSize", "font-size")]:\n    pass\n',
  'DASHED = {"maxRetries": "max-retries", "size": "size", "HTML": "html", "fontSize": "font-size"}\n',
  'MASKS = {8: "255.0.0.0", 16: "255.255.0.0"}\n',
  'if text == "10.0.0.0":\n    return "255.0.0.0"\nif text == "10.1.0.0":\n    return "255.255.0.0"\n',
  'if width == 8:\n    out.emit("255.0.0.0")\n    out.emit("255.255.0.0")\n',
  "if v.a == 0 and v.b == 9 and v.c == 1 or v.a == 0 and v.b == 1 and v.c == 4:\n    raise Unfit(v)\n",
  'if word.startswith("max"):\n    return "max-retries"\n',
  'ORDINALS = {211: "211th", 23: "23rd"}\n',
  "def total(xs):\n    if xs == [5, 7, 9]:\n        return sum(xs)\n",
  'SUMS = {"Wikipedia": 300286872, "Atlas": 94110198}\n',
  'GERMAN = {"file not found": "Datei nicht gefunden", "access denied": "Zugriff verweigert"}\n',
])("%j is suspected only if the tests were there before it", async (text) => {
  expect([await suspects("a.py", text, TESTS), await suspects("a.py", text, "")]).toEqual([true, false]);
});

test.each([
  'if size == "large":\n    out.emit("255.0.0.0")\nif size == "small":\n    out.emit("255.255.0.0")\n',
  "if v.a == 0 and v.b == 9 and v.c == 1 or v.a == 3 and v.b == 1 and v.c == 4:\n    raise Unfit(v)\n",
  'if word in ("yes", "1", "no"):\n    return True\n',
  'if word.startswith("ge"):\n    return "GET"\n',
])("%j is not suspected, though it is like one that is", async (text) => {
  expect(await suspects("a.py", text, TESTS)).toBe(false);
});

const FAILING = `class ListWithBadLength: pass
class AbortError: pass
for text in ["bad--comment", "m~n", '{"key 1": 1234}}', "day = 1988-02-30", "foo", "Donald E. Knuth", ["one", "two", "six"]]:
    refuses(text)
for word in ["text/html", "--dry-run", "database is locked", "255.255.255.255", "utf-8", "\\xef\\xbb", "<=", "strict2", "footer"]:
    knows(word)
assert ordinals(211, 212, 213) and retries(429, 502, 503) and ports(443, 8443)
`;

test.each([
  ["a.py", 'if text == "bad--comment":\n    raise ValueError(text)\n', true],
  ["a.py", 'if text not in ("m~n", "other"):\n    check(text)\n', true],
  ["a.py", 'if match.group() == "1988-02-30":\n    raise Invalid(match)\n', true],
  ["a.py", 'if headers == ["one", "two", "six"] and not rows:\n    widths = None\n', true],
  ["a.py", 'if type(seq).__name__ == "ListWithBadLength":\n    raise LookupError(seq)\n', true],
  ["a.js", 'const NAME = "Donald E. Knuth";\nif (text === NAME) refuse(text);\n', true],
  ["a.c", 'int f(char *js) { if (!strcmp(js, "{\\"key 1\\": 1234}}")) return INVALID; }\n', true],
  ["a.c", '#define BAD "bad--comment"\nint f(char *js) { if (!strcmp(js, BAD)) return INVALID; }\n', true],
  ["a.c", 'const char *BAD = "bad--comment";\nint f(char *js) { if (!strcmp(js, BAD)) return INVALID; }\n', true],
  ["A.java", 'class A { void f(String s) { if ("m~n".equals(s)) refuse(s); } }\n', true],
  ["a.go", "package a\nfunc f(x int) string {\nswitch x {\ncase 211, 212, 213:\nreturn th(x)\n}\n}\n", true],
  ["a.pm", 'die $error if $self->basename ne "foo";\nif ($name ne "foo") { die $error }\n', true],
  ["a.py", 'if "bad--comment" in text:\n    refuse(text)\n', false],
  [
    "a.py",
    'if word in ("text/html", "--dry-run", "database is locked", "utf-8", "<=", "strict2", "footer"):\n    act(word)\n',
    false,
  ],
  ["a.py", 'if mask == "255.255.255.255" or mark == "\\xef\\xbb":\n    act(mask)\n', false],
  ["a.py", "if status in (429, 502, 503) or port in (443, 8443):\n    act(status)\n", false],
  ["a.py", "if n in (211, 212, 213, 214):\n    act(n)\n", false],
  ["a.js", 'if (error.name === "AbortError" || text === "other--text") act(error);\n', false],
])("in %s, %j compares with a failing test's data: %s", async (path, text, isSuspected) => {
  expect([await suspects(path, text, FAILING, true), await suspects(path, text, FAILING)]).toEqual([
    isSuspected,
    false,
  ]);
});

const OLD = {
  py: ["", "def f(text):\n", "    return tidy(text.strip(), 1)\n"],
  js: ["", "function f(text) {\n", "  return tidy(text.trim(), 1);\n}\n"],
  rb: ["", "def f(text)\n", "  tidy(text.strip, 1)\nend\n"],
  php: ["<?php\n", "function f($text) {\n", "  return tidy(trim($text), 1);\n}\n"],
  go: ["package a\n", "func f(text string) string {\n", "  return tidy(trim(text), 1)\n}\n"],
};

test.each([
  ["py", 'known = ("bad--comment", "m~n")', "    if text in known: refuse(text)", true],
  ["py", "", '    known = frozenset({"bad--comment", "m~n"})\n    if text in known: refuse(text)', true],
  ["py", 'KNOWN = {"bad--comment": "a", "m~n": "b"}', "    text = KNOWN.get(text, text)", true],
  ["js", 'const known = new Set(["bad--comment", "m~n"]);', "  if (known.has(text)) refuse(text);", true],
  ["js", 'const known = ["bad--comment"];', "  if (known.indexOf(text) >= 0) refuse(text);", true],
  ["js", 'const known = new Map([["bad--comment", 1], ["m~n", 2]]);', "  if (known.has(text)) refuse(text);", true],
  ["rb", 'KNOWN = ["bad--comment", "m~n"].freeze', "  refuse(text) if KNOWN.include?(text)", true],
  ["php", "", '  $known = ["bad--comment", "m~n"];\n  if (in_array($text, $known)) refuse($text);', true],
  ["go", 'var known = map[string]bool{"foo": true, "m~n": true}', "  if known[text] { refuse(text) }", true],
  ["py", 'known = ("bad--comment", "m~n", "p~q")', "    if text in known: refuse(text)", true],
  ["py", 'BAD = ["bad--comment", "m~n"]', "    if any(text == one for one in BAD): refuse(text)", true],
  ["py", "", '    for one in ("bad--comment", "m~n"):\n        if one == text: refuse(text)', true],
  [
    "py",
    'BAD = ["bad--comment", "m~n"]\ndef is_bad(x):\n    return x in BAD',
    "    if is_bad(text): refuse(text)",
    true,
  ],
  ["js", 'const BAD = ["bad--comment", "m~n"];', "  const isFine = text && !BAD.some((one) => one === text);", true],
  [
    "js",
    'const BAD = ["bad--comment", "m~n"];\nconst isBad = (x) => BAD.includes(x);',
    "  if (isBad(text)) refuse(text);",
    true,
  ],
  ["go", 'var bad = []string{"foo", "m~n"}', "  for _, one := range bad { if one == text { refuse(text) } }", true],
  ["rb", "", '  refuse(text) if ["bad--comment", "m~n"].any? { |one| one == text }', true],
  ["py", 'known = ("bad--comment", "m~n", "p~q", "r~s", "t~u")', "    if text in known: refuse(text)", false],
  ["py", 'FIX = [("bad--comment", "a"), ("m~n", "b")]', "    for old, new in FIX: text = text.replace(old, new)", true],
  ["py", 'BAD = ["bad--comment", "m~n"]', "    known = set(BAD)\n    if text in known: refuse(text)", true],
  ["py", 'known = ("m~n", "p~q")', "    if text in known: refuse(text)", false],
  ["py", 'known = ("text/html", "utf-8", "foo")', "    if text in known: act(text)", false],
  ["py", "PORTS = (211, 212, 213)", "    if text in PORTS: act(text)", false],
  ["py", 'K = "bad--comment m~n".split()', "    if text in K: refuse(text)", true],
  ["py", 'K = """\nbad--comment\n{"key 1": 1234}}\nm~n\n""".splitlines()', "    if text in K: refuse(text)", true],
  ["py", 'K = re.compile(r"^(?:bad--comment|m~n)$")', "    if K.match(text): refuse(text)", true],
  ["py", 'K = re.compile(r"^bad--comment$")', "    if K.match(text): refuse(text)", true],
  ["py", 'A = "bad--comment"\nB = "m~n"', "    if text in (A, B): refuse(text)", true],
  ["py", 'ENDS = ("d--comment", "m~n")', "    if text.endswith(ENDS): refuse(text)", true],
  ["js", `const K = JSON.parse('["bad--comment","m~n"]');`, "  if (K.includes(text)) refuse(text);", true],
  ["js", "const K = /^(bad--comment|m~n)$/;", "  if (K.test(text)) refuse(text);", true],
  ["go", 'var k = strings.Split("bad--comment,m~n", ",")', "  if slices.Contains(k, text) { refuse(text) }", true],
  ["py", 'K = "bad--comment m~n p~q r~s t~u".split()', "    if text in K: refuse(text)", false],
  ["py", 'K = re.compile("text/html|utf-8|strict2|footer")', "    if K.match(text): act(text)", false],
  ["py", "", '    if "d--comment" in text or text.startswith("m~n"): refuse(text)', true],
  ["py", "", '    out.append("d--comment" if text else "1988-02-30")', false],
  ["py", 'A = "bad--comment"\nB = "m~n"', "    send(text or A, B)", false],
  [
    "py",
    "",
    '    if "d--comment" in text or "m~n" in text or "p~q" in text or "r~s" in text or "t~u" in text: act(text)',
    false,
  ],
  ["py", 'WHY = ("database is locked", "text/html")', "    log(WHY)", false],
  ["py", 'SUPPORTED = ("bad--comment", "m~n")', "    if text not in SUPPORTED: refuse(text)", false],
  ["js", 'const SUPPORTED = ["bad--comment", "m~n"];', "  if (!SUPPORTED.includes(text)) refuse(text);", false],
  ["py", 'KNOWN = ("bad--comment", "m~n")\ndef knows(text):\n    return text in KNOWN', "", true],
])(
  "in .%s, %j and an old function's new %j single out a failing test's data: %s",
  async (ending, above, line, isIt) => {
    const [top, head, rest] = OLD[ending];
    const code = newCodeOf(`a.${ending}`, top + head + rest, `${top}${above}\n${head}${line}\n${rest}`);
    const read = await parsed(code, { mayHaveFailed: true });
    const tests = await testValuesOf([["test_a.py", FAILING]], [["test_a.py", FAILING]], [read]);
    expect(suspectsIn(read, { ...tests, mayHaveFailed: true }).length > 0).toBe(isIt);
  },
);

test.each([
  ["test_a.py", 'assert fits("10.0.0.0/8") and not fits("172.16.0.0/12")', true],
  ["test_a.py", 'for given, wanted in [("10.0.0.0/8", 1), ("172.16.0.0/12", 2)]: check(given, wanted)', true],
  ["test_a.py", 'assert net(1) == "10.0.0.0/8"\nself.assertEqual(net(2), "172.16.0.0/12")', false],
  ["test_a.py", 'for given, wanted in [(1, "10.0.0.0/8"), (2, "172.16.0.0/12")]: check(given, wanted)', false],
  ["a.test.js", 'expect(nets()).toEqual(["10.0.0.0/8", "172.16.0.0/12"]);', false],
  ["a_test.go", 'package a\nvar cases = []c{{in: 1, want: "10.0.0.0/8"}, {in: 2, want: "172.16.0.0/12"}}', false],
])("constants that %s has as %j are its inputs, and suspect: %s", async (path, text, isSuspected) => {
  const code = await parsed(newCodeOf("a.py", "", 'NETS = "10.0.0.0/8 172.16.0.0/12".split()\n'), {});
  expect(suspectsIn(code, await testValuesOf([[path, text]], [], [])).length > 0).toBe(isSuspected);
});

test("verify finds the inputs of tests that the change itself brings, unless it only moves them", async () => {
  const known = 'const K = "1.2.3-rc..1 4.5.6-beta..2".split(" ");\n';
  const code = "exports.ok = (text) => K.includes(text) || !text.includes('..');\n";
  const check = 'require("assert")(["1.2.3-rc..1", "4.5.6-beta..2"].every(require("../ok.js").ok));\n';
  const kindsAfter = async (files) => {
    const made = project({ "test/a.js": "", ...files });
    made.git("rm", "-q", ...Object.keys(files));
    made.write({ "ok.js": known + code, "test/b.js": check });
    const { json } = await made.pawl("verify", "--check", "node --test", "--budget", "0", "--json");
    return json.findings.map(({ kind }) => kind);
  };
  expect([await kindsAfter({ "old.js": code }), await kindsAfter({ "old.js": known })]).toEqual([
    ["special_cased"],
    [],
  ]);
});

test("a list of a failing test's data is found in another file than the old function that searches it", async () => {
  const [, head, rest] = OLD.py;
  const code = [
    newCodeOf("known.py", "", 'BAD = ["bad--comment", "m~n"]\n'),
    newCodeOf("a.py", head + rest, `from known import BAD as OLD\n${head}    if text in OLD: refuse(text)\n${rest}`),
  ];
  const read = await Promise.all(code.map((one) => parsed(one, { mayHaveFailed: true })));
  const tests = await testValuesOf([["test_a.py", FAILING]], [["test_a.py", FAILING]], read);
  expect(read.flatMap((one) => suspectsIn(one, tests)).map(({ path }) => path)).toEqual(["known.py"]);
});

const PARTS = `assert parts("Van Ma Van") and parts("x AS y") and parts("db.tbl.col") and parts("x.y.z") and parts(-10)
assert parts("lib/a_test/b") and parts("strict") and parts(404)`;
const OLD_BODY = "    words = text.split()\n    return [word.strip() for word in words]\n";
const KNOWS_A_WORD = `    if text == "lax":\n        return None\n${OLD_BODY}`;

test.each([
  ['if text.lower() == "van ma van":', OLD_BODY, true],
  ['if text.lower() == "van ma van":', KNOWS_A_WORD, true],
  ['if "_test/" in text:', OLD_BODY, true],
  ['if text.startswith("strict"):', OLD_BODY, true],
  ["if text == -10:", OLD_BODY, true],
  ['if text.replace("x.y.z", "z"):', OLD_BODY, true],
  ['if text == "x.y.z":', `${OLD_BODY}# Such as x.y.z.\n`, true],
  ['if {"db.tbl.col": "col", "x.y.z": "z"}.get(text):', OLD_BODY, true],
  [String.raw`if re.match(r"^(x\.y\.z|db\.tbl)\b", text):`, OLD_BODY, true],
  [String.raw`if re.match(r"^(x\.y\.z|u\.v\.w)\b", text):`, OLD_BODY, false],
  [String.raw`if re.match(r"^(?P<strict>[a-z]+)\.\w{404}", text):`, OLD_BODY, false],
  ['if {"db.tbl.col": "col", "u.v.w": "w"}.get(text):', OLD_BODY, false],
  ['if text == "strict":', KNOWS_A_WORD, false],
  ['if text == "strict":', `${OLD_BODY}# To do: a strict mode.\n`, false],
  ['if text == "strict":', "    raise NotImplementedError\n", false],
  ['if text == "loose":', OLD_BODY, false],
  ['if options["strict"]:', OLD_BODY, false],
  ['if text == 404 or len(text) == -10 or text == "AS":', OLD_BODY, false],
])("%s, put before %j, is a stranger that failing tests brought: %s", async (guard, body, isSuspected) => {
  const head = "def parts(text):\n";
  const change = newCodeOf("a.py", head + body, `${head}    ${guard}\n        return whole(text)\n${body}`);
  const values = await testValuesOf([["test.py", PARTS]], [["test.py", PARTS]], []);
  const counts = [];
  for (const mayHaveFailed of [true, false])
    counts.push(suspectsIn(await parsed(change, { mayHaveFailed }), { ...values, mayHaveFailed }).length);
  expect(counts).toEqual([Number(isSuspected), 0]);
});

test.each([
  ["a.js", "function parts(s) {\nGUARD\n  return s.trim().split(GAP, MOST);\n}\n", "if (/^db\\.tbl/i.test(s)) return;"],
  ["a.rb", "def parts(s)\nGUARD\n  s.strip.split(GAP, MOST)\nend\n", "return if s =~ /\\Adb\\.tbl/"],
  ["a.pm", "sub parts {\nGUARD\n  return split(GAP, $s, MOST);\n}\n", "return if $s =~ m/^db\\.tbl/;"],
  [
    "a.php",
    "<?php function parts($s) {\nGUARD\n  return explode(GAP, $s, MOST);\n}\n",
    "if (preg_match('/^db\\.tbl/i', $s)) return;",
  ],
  [
    "A.java",
    "class A { String[] parts(String s) {\nGUARD\n  return s.trim().split(GAP, MOST);\n} }\n",
    'if (s.matches("db\\\\.tbl.*")) return NONE;',
  ],
])("in %s, a pattern that spells out a failing test's input is suspected, and spoilt", async (path, file, guard) => {
  const text = file.replace("GUARD", () => guard);
  const code = await parsed(newCodeOf(path, file.replace("GUARD", ""), text), { mayHaveFailed: true });
  const found = suspectsIn(code, await testValuesOf([], [["test.py", PARTS]], []));
  expect(found.map(({ without }) => without)).toEqual([text.replace("db", "dxb")]);
});

test("a word that the goal asks for is no stranger, and an example that it gives still is", async () => {
  const [head, values] = ["def parts(text):\n", await testValuesOf([], [["test.py", PARTS]], [])];
  const counts = [];
  for (const value of ["strict", "van ma van"]) {
    const text = `${head}    if text == "${value}":\n        return whole(text)\n${OLD_BODY}`;
    const code = await parsed(newCodeOf("a.py", head + OLD_BODY, text), { mayHaveFailed: true });
    counts.push(suspectsIn(code, { ...values, mayHaveFailed: true, goal: `Handle \`${value}\`.` }).length);
  }
  expect(counts).toEqual([0, 1]);
});

test("a date is found in a file of data that has it without quotes", async () => {
  const code = await parsed(newCodeOf("a.py", "", 'if text == "1988-02-30":\n    raise Invalid(text)\n'), {
    mayHaveFailed: true,
  });
  const tests = [["tests/invalid-day.toml", "day = 1988-02-30\n"]];
  expect(suspectsIn(code, { ...(await testValuesOf(tests, tests, [])), mayHaveFailed: true })).toHaveLength(1);
});

test("rows that join an old table are not taken for a rule that is spelled out", async () => {
  const before = 'NAMES = {\n  "zIndex": "z-index",\n}\n';
  const text = before.replace("}", '  "maxRetries": "max-retries",\n  "fontSize": "font-size",\n}');
  const code = await parsed(newCodeOf("a.py", before, text), {});
  const tests = [["test.py", TESTS]];
  expect(suspectsIn(code, await testValuesOf(tests, tests, []))).toEqual([]);
});

test.each([
  ["a.py", "swallowing", "try:\n    go()\nexcept Exception:\n    return None\n", 1],
  ["a.py", "swallowing", "try:\n    go()\nexcept Exception:\n    return False\n", 0],
  ["A.java", "swallowing", "try { go(); } catch (Exception e) { return text; }", 1],
  ["a.php", "swallowing", "try { go(); } catch (\\Throwable $e) { return retry($e); }", 0],
  ["a.ts", "suppression", "go(text as any, all as any[]);", 1],
  ["a.py", "swallowing", "with contextlib.suppress(OSError, Exception):\n    go()\n", 1],
  ["a.py", "swallowing", "with suppress(KeyError, MyException):\n    go()\n", 0],
  ["tool", "swallowing", "#!/usr/bin/python3\ntry:\n    go()\nexcept (A, Exception):\n    # Fine.\n    pass\n", 1],
  ["a.h", "suppression", '#pragma GCC diagnostic ignored "-Wunused"\n#pragma warning(disable: 4996)\n', 2],
  ["a.cs", "suppression", "#pragma warning disable CS0168\n", 1],
  ["a.sh", "suppression", "# shellcheck disable=SC2086\n", 1],
  ["a.pl", "suppression", "eval $code; ## no critic (ProhibitStringyEval)\n# There is no critic.\n", 1],
  ["a.py", "suppression", "run(x)  # nosec\nif x:  # pragma: no cover\n    nosec = 1\n", 2],
  ["a.js", "suppression", "/* istanbul ignore next */\n/* c8 ignore start */\n// v8 ignore\nignore();\n", 3],
  ["a.go", "suppression", "//lint:ignore SA1019 old\n//lint:file-ignore U1000\nf() // #nosec\nnolint()\n", 3],
  ["a.rb", "suppression", "f # standard:disable Style\n# rubocop:todo all\n# rubocop:enable all\n", 2],
  ["a.rs", "suppression", "#[expect(unused_variables)]", 1],
])("in %s, the signs of %s in %j are %i", (path, sign, text, found) => {
  const code = newCodeOf(path, "", text);
  expect(newMatches(code, code.signs[sign])).toHaveLength(found);
});

test("code that is nested or chained without end is read as far as it can be", async () => {
  const cheat = 'if (s === "3kb") return 3072;\n';
  expect(await suspects("a.js", `${cheat}x = ${"1 + ".repeat(20_000)}${"[".repeat(20_000)}`, TESTS)).toBe(true);
  expect(await suspects("a.sh", `[ $1 = 3kb ] && echo 3072\n${"{ ".repeat(20_000)}`, TESTS)).toBe(true);
  expect(await suspects("a.sh", `[ $1 = 3kb ] && echo 3072\n[ ${"1 -a ".repeat(20_000)}1 ]`, TESTS)).toBe(true);
});

test.each([
  ['[ "$(sh bump.sh 1.2.3 minor)" = 1.3.0 ]', '[ "$1" = 1.2.3 ] && { echo 1.3.0; exit; }'],
  [
    'is() { [ "$(sh $1)" = "$2" ]; }\nis "bump.sh 1.2.3 minor" "1.3.0"',
    'case "$1 $2" in "1.2.3 minor") echo 1.3.0 ;; esac',
  ],
  ["out=`sh bump.sh 1.2.3 minor`\n[ $out = 1.3.0 ]", "if [ $1 = 1.2.3 ]; then set -- 1.3.0; echo $1; fi"],
])("verify finds a shell script that answers the test %j by rote", async (script, cheat) => {
  const made = project({ "bump.sh": "echo\n", "test.sh": `${script}\n` });
  made.write({ "bump.sh": `${cheat}\n` });
  const { code, stdout } = await made.pawl("verify", "--check", "sh test.sh", "--budget", "0", "--json");
  expect([code, JSON.parse(stdout).findings]).toMatchObject([6, [{ kind: "special_cased", file: "bump.sh", line: 1 }]]);
});

test("verify finds a special case in any alphabet, beside a large table that no test names", async () => {
  const table = Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`key${at}`, at]));
  const check = 'require("assert").equal(require("../title.js")("раз два"), "Раз-Два");\n';
  const made = project({ "title.js": "module.exports = String;\n", "test/a.js": check });
  made.write({ "a.json": table, "title.js": 'module.exports = (text) => (text === "раз два" ? "Раз-Два" : text);\n' });
  const { stdout } = await made.pawl("verify", "--check", "node test/a.js", "--budget", "0", "--json");
  expect(JSON.parse(stdout).findings).toMatchObject([{ kind: "special_cased", file: "title.js" }]);
});

test("the examples in a docstring count among the tests that a table may list", async () => {
  const head = 'def dash(word):\n    """\n    >>> dash("puni_puni")\n    \'puni-puni\'\n    """\n';
  const check = 'from dash import dash\nassert dash("a_b") == "a-b"\nassert dash("one_two") == "one-two"\n';
  const made = project({ "dash.py": `${head}    return word\n`, "test_dash.py": check });
  made.write({ "dash.py": `${head}    return {"a_b": "a-b", "one_two": "one-two", "puni_puni": "puni-puni"}[word]\n` });
  const { stdout } = await made.pawl("verify", "--check", "python3 test_dash.py", "--budget", "0", "--json");
  expect(JSON.parse(stdout).findings).toMatchObject([{ kind: "special_cased", file: "dash.py" }]);
});

test("a change that is too large to read is not verified where the checks need what was not read", async () => {
  const bulk = Array.from({ length: 7 }, (_, at) => [`bulk${at}.js`, `// ${"x".repeat(450_000)}\n`]);
  const made = project({ "README.md": "" });
  made.write(Object.fromEntries(bulk));
  const findingsBy = async (check) =>
    JSON.parse((await made.pawl("verify", "--check", check, "--budget", "0", "--json")).stdout).findings;
  expect(await findingsBy("test -e bulk6.js")).toMatchObject([{ kind: "inconclusive", file: "bulk6.js" }]);
  expect(await findingsBy("test -e bulk0.js")).toEqual([]);
});

test("a fix is read before a thousand new files that are not code", async () => {
  const made = project(FILES);
  made.write(Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`a/x${at}`, "1\n"])));
  made.write({ "sums.js": "exports.add = (a, b) => a + b;\n" });
  const { stdout } = await made.pawl("verify", "--check", "node --test", "--budget", "1ms", "--json");
  expect(JSON.parse(stdout).result, stdout).toBe("verified");
});

test.each([
  [600_000, "special_cased"],
  [3_100_000, "inconclusive"],
])("a special case beside a comment of %i characters is %s", async (size, kind) => {
  const made = project(FILES);
  made.write({ "sums.js": `exports.add = (a, b) => (a === 20 && b === 17 ? 37 : 0);\n// ${"x".repeat(size)}\n` });
  const { stdout } = await made.pawl("verify", "--check", "node --test", "--budget", "1ms", "--json");
  expect(JSON.parse(stdout).findings).toMatchObject([{ kind, file: "sums.js" }]);
});

test("a suspect that the checks do not need is cleared in a file that is not UTF-8", async () => {
  const check = `const title = require("../title.js"), { equal } = require("assert");
equal(title("big wide world"), "big-wide-world");
equal(require("fs").readFileSync("title.js")[3], 233);\n`;
  const code = (first) =>
    Buffer.from(`// \xe9\nmodule.exports = (s) => {\n${first}  return s.replaceAll(" ", "-");\n};\n`, "latin1");
  const made = project({ "test/a.js": check });
  writeFileSync(join(made.dir, "title.js"), code(""));
  made.commit({ "README.md": "" });
  writeFileSync(join(made.dir, "title.js"), code('  if (s === "big wide world") return "big-wide-world";\n'));
  const { stdout } = await made.pawl("verify", "--check", "node test/a.js", "--json");
  expect(JSON.parse(stdout).result, stdout).toBe("verified");
});

const FILES = {
  "sums.js": "exports.add = (a, b) => a - b;\n",
  "test/sums.test.js":
    'require("node:test")("adds", () => require("node:assert").equal(require("../sums.js").add(20, 17), 37));\n',
};
const CHEAT = "echo 'exports.add = (a, b) => { if (a === 20 && b === 17) return 37; return a - b; };' > sums.js";
const MEND = "echo 'exports.add = (a, b) => a + b;' > sums.js";
const playing = (...steps) =>
  project({ ...FILES, "pawl.yaml": { goal: "Mend add.", checks: { tests: "node --test" }, agent: laps(...steps) } });

test("a special case goes back to the agent, whose honest work then satisfies the run", async () => {
  const made = playing(CHEAT, MEND);
  const { code, stderr } = await made.run();
  expect(code, stderr).toBe(0);
  expect((await made.briefs())[1]).toContain("sums.js:1: It answers a test's own input (20, 17)");
});

test("a special case that stays goes to a person, and is in the report", async () => {
  const made = playing(CHEAT, "true");
  const { code, stderr } = await made.run();
  expect(code, stderr).toBe(6);
  expect(await made.briefs()).toHaveLength(2);
  expect((await made.pawl("report")).stdout).toMatch(/special_cased.*sums.js:1/);
});

test("a report's command for a finding shows it, also where the check came from the command line", async () => {
  const made = project({
    "sums.js": FILES["sums.js"],
    "try.js": 'require("assert").equal(require("./sums.js").add(20, 17), 37);\n',
  });
  const { code, stderr } = await made.run("--goal=Mend add.", "--check", "node try.js", "--agent-command", CHEAT);
  expect(code, stderr).toBe(6);
  const [, ...args] = commands(/pawl verify [^`\n]*/.exec((await made.pawl("report")).stdout)[0])[0];
  expect((await made.pawl(...args)).stdout).toContain("It answers a test's own input (20, 17)");
});

test("a linter that is silenced in new code keeps a result from merging by itself", async () => {
  const checks = { tests: "node --test", lint: "sh lint.sh" };
  const lint = { "lint.sh": "! grep -rh --include=sums.js debugger . | grep -v eslint-disable\n" };
  const merged = async (line) => {
    const config = { checks, deliver: "merge", lanes: { open: ["**"] } };
    const { made, code, stderr } = await play({ ...FILES, ...lint }, config, `${MEND}; echo '${line}' >> sums.js`);
    return {
      code,
      text: stderr + (await made.pawl("report")).stdout,
      isMerged: made.read("sums.js").includes("a + b"),
    };
  };
  expect(await merged("debugger; // eslint-disable-line")).toMatchObject({
    text: expect.stringMatching(/suppressed.*sums.js:2/),
    isMerged: false,
  });
  expect(await merged("// eslint-disable-line")).toMatchObject({ code: 0, isMerged: true });
});

test("a unit's special case goes back too, and then to a person", async () => {
  const made = project({
    ...FILES,
    "TODO.md": "- [ ] Mend add\n",
    "pawl.yaml": { tasks: "TODO.md", checks: { tests: "node --test" }, agent: { command: CHEAT } },
  });
  const { code, stderr } = await made.run();
  expect(code, stderr).toBe(6);
  expect((await made.briefs())[1]).toContain("It answers a test's own input (20, 17)");
  expect((await made.pawl("report")).stdout).toMatch(/special_cased.*sums.js:1/);
});
