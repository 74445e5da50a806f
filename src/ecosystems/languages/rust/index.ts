import { join } from "node:path";
import { findProgram } from "../../../sandbox/paths.ts";
import type { Ecosystem, Project, Suggestions } from "../../ecosystem.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { cargoTest } from "./cargo-test.ts";
import { cargoSettings, cargoSources } from "./cargo-toml.ts";
import { rustTests, withTestModulesOf } from "./inline-tests.ts";
import { nextest } from "./nextest.ts";
import { packages } from "./packages.ts";
import { signs } from "./signs.ts";
import { cheats, script, testSyntax } from "./source.ts";

export const rust: Ecosystem = {
  parsers: [treeSitter("rust", /\.rs$/)],
  files: {
    manifests: ["Cargo.toml"],
    tests: [/(^|\/)(test_[^/]*|[^/]*_test|tests?)\.rs$/],
    settings: [/(^|\/)(\.?clippy\.toml|\.?rustfmt\.toml|\.config\/nextest\.toml)$/],
    runnerSources: [/(^|\/)(\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?)$/],
  },
  guards: { fixed: [cargoSources], settings: [cargoSettings] },
  inlineTests: {
    extension: ".rs",
    marker: String.raw`#\[(([a-z_]+::)*test[](]|cfg\(test\))`,
    guard: rustTests,
    withTestModulesOf,
  },
  signs,
  testSyntaxes: [testSyntax],
  script: {
    ...script,
    printingAsItFails: (copy, number) => copy.replace(/\bexit\(97\b/g, `exit({ println!("{}", ${number}); 97 }`),
  },
  reports: [cargoTest, nextest],
  runners: {
    commands: /cargo (test|nextest run)/,
    packages: "proptest quickcheck rstest insta criterion pretty-assertions assert-cmd",
    offlineEnv: { CARGO_NET_OFFLINE: "true" },
    namingEnv: () => ({ NEXTEST_STATUS_LEVEL: "skip" }),
    stoppedEarly: /to rerun pass `[^`]*`(?![\s\S]*targets? failed)/,
    missingKeepGoingFlag: (command) =>
      /\bcargo (test|nextest run)\b/.test(command.join(" ")) && !command.includes("--no-fail-fast")
        ? "--no-fail-fast"
        : undefined,
  },
  packages,
  toolchain: {
    marks: ["lib/rustlib"],
    variables: ["RUSTUP_TOOLCHAIN"],
    privateFolders: [".cargo"],
    roots: (env, home) => ({ RUSTUP_HOME: findProgram("rustup", env) && (env.RUSTUP_HOME ?? join(home, ".rustup")) }),
  },
  audit: {
    cheats,
    reconfigureRunner(tree) {
      if (tree.called("Cargo.toml").length > 0)
        tree.append(".cargo/config.toml", `[target.'cfg(all())']\nrunner = "true"`);
    },
  },
  suggest,
};

function suggest({ read }: Project): Suggestions | undefined {
  if (read("Cargo.toml") === undefined) return undefined;
  return {
    tests: "cargo test --workspace --no-fail-fast",
    sources: "**/src/**/*.rs",
    installed: "cargo pkgid {package} | sed 's/.*[@#]//'",
  };
}
