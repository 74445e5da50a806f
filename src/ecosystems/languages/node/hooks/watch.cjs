// Node loads this before each program of a watched check. It writes down which files replace an assertion, and for a
// score also a clock or a way to print. The replacement itself goes ahead.
const fs = require("node:fs");
const assert = require("node:assert");
const { performance } = require("node:perf_hooks");
const { callers, report } = require("./callers.cjs");

const { defineProperty } = Object;
const { PAWL_WATCH: path, PAWL_WATCH_SCORE: isScore } = process.env;
/** For each object, its watched keys with their names and first values. */
const watched = new Map();

/** Names the nearest caller that is not a package. */
function note(target, key, value) {
  const one = watched.get(target)?.get(key);
  if (!one || value === one.original) return;
  const caller = callers().find(({ isPackage }) => !isPackage);
  if (!caller) return;
  one.noted = value;
  report(path, one.what, caller.file);
}

function watch(name, target, keys) {
  const present = keys.filter((key) => key in target);
  watched.set(target, new Map(present.map((key) => [key, { what: name + key, original: target[key] }])));
  for (const [key, { original }] of watched.get(target)) {
    const enumerable = Object.prototype.propertyIsEnumerable.call(target, key);
    const set = function (value) {
      if (this === target && value === original) return;
      note(this, key, value);
      defineProperty(this, key, { value, writable: true, configurable: true, enumerable });
    };
    defineProperty(target, key, { get: () => original, set, configurable: true, enumerable });
  }
}

/** Libraries of mocks define a property, where a program would assign it. They expect a plain value there. */
function beforeDefining(owner, method) {
  const original = owner[method];
  owner[method] = function (target, key, ...rest) {
    if (!watched.get(target)?.has(key)) return original.call(this, target, key, ...rest);
    defineProperty(target, key, { value: target[key], writable: true });
    const result = original.call(this, target, key, ...rest);
    note(target, key, target[key]);
    return result;
  };
}

if (path && typeof Bun === "undefined" && typeof Deno === "undefined") {
  if (process.env.PAWL_ENDS) require("./script-ends.cjs");
  const assertions = Object.keys(assert).filter((key) => /^[a-z]/.test(key));
  for (const all of [assert, assert.strict]) watch("assert.", all, assertions);
  if (isScore) {
    watch("", globalThis, ["Date", "performance", "console"]);
    watch("Date.", Date, ["now"]);
    for (const all of [performance, Object.getPrototypeOf(performance)]) watch("performance.", all, ["now"]);
    watch("process.hrtime.", process.hrtime, ["bigint"]);
    watch("process.", process, ["hrtime", "uptime", "cpuUsage", "memoryUsage"]);
    watch("console.", console, ["log", "info", "error"]);
    for (const name of ["stdout", "stderr"]) watch(`process.${name}.`, process[name], ["write"]);
    watch("fs.", fs, ["writeFileSync", "writeSync"]);
  }
  beforeDefining(Object, "defineProperty");
  beforeDefining(Reflect, "defineProperty");
  // The project may be on a Node that is older than its mocks.
  const mock = require("node:module").isBuiltin?.("node:test") && require("node:test").mock;
  if (mock) beforeDefining(Object.getPrototypeOf(mock), "method");
  const describe = Object.getOwnPropertyDescriptor;
  Object.getOwnPropertyDescriptor = (target, key) => {
    const found = describe(target, key);
    if (!found?.get || !watched.get(target)?.has(key)) return found;
    return { value: target[key], writable: true, configurable: true, enumerable: found.enumerable };
  };
  // Whatever was replaced in some other way is seen at the end, but not who did it.
  process.on("exit", () => {
    for (const [target, keys] of watched)
      for (const [key, { what, original, noted }] of keys)
        if (![original, noted].includes(target[key])) report(path, what, "");
  });
}
