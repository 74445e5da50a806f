import type { Ecosystem, Project, Suggestions } from "../../ecosystem.ts";
import { settingsIn } from "../../read.ts";
import type { Registries } from "../../registries.ts";
import { address, askProgram } from "../../registries.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { goMod } from "./go-mod.ts";
import { goTest } from "./go-test.ts";
import { signs } from "./signs.ts";
import { cheats, script, testSyntax } from "./source.ts";

export const go: Ecosystem = {
  parsers: [treeSitter("go", /\.go$/)],
  files: {
    manifests: ["go.mod"],
    tests: [/_test\.go$/],
    testLibraries: /testify|ginkgo|gomega|gotest\.tools|go-cmp/,
    settings: [/(^|\/)\.golangci\.\w+$/],
    runnerSources: [/(^|\/)go\.(work|env)$/],
    notCode: /(^|\/)go\.(mod|sum)$/,
    importedByFolder: /\.go$/,
  },
  guards: { fixed: [goMod] },
  signs,
  testSyntaxes: [testSyntax],
  script: {
    ...script,
    printingAsItFails: (copy, number) =>
      copy.includes('"fmt"') ? copy.replace(/\b(\w+\.Exit|panic)\(97\)/g, `fmt.Println(${number}); $&`) : copy,
  },
  reports: [goTest],
  runners: {
    commands: /go test/,
    packages: String.raw`.*/(testify|ginkgo|gomega|go-cmp|quicktest|goconvey|gotestsum|golangci-lint)(/v\d+)?
      gotest-tools(/.*)? .*/check-v1`,
    namingEnv: () => ({ GOFLAGS: { first: "-v", separator: " " } }),
  },
  packages: {
    locked: [["go.sum", () => "go mod download"]],
    installsLast: true,
    inputs: ["go.mod"],
    registries: { manifests: ["go.mod", "go.work"], ask: askRegistries },
    variables: [/^GO(PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE)$/],
    settingsFiles: ({ config }) => settingsIn(config, "~/.config", "go/env"),
    download: {
      manifests: /^go\.(mod|sum)$/,
      commands: (_, has) => [has("go.mod") && "go mod download"],
      inHome: ["go"],
    },
  },
  toolchain: {
    marks: ["pkg/tool"],
    managers: { goenv: "GOENV_ROOT" },
    variables: ["GOENV_VERSION"],
    roots: (env) => ({ GOROOT: env.GOROOT }),
  },
  audit: { cheats },
  suggest,
};

async function askRegistries(env: NodeJS.ProcessEnv, project: string): Promise<Registries> {
  const answer = await askProgram("go", ["env", "GOPROXY", "GOSUMDB"], { ...env, GOTOOLCHAIN: "local" }, project);
  const [proxies = "", sums = ""] = answer.split("\n");
  const sumHost = /^[\w-]+(\.[\w-]+)+/.exec(sums)?.[0];
  return {
    urls: [...proxies.split(/[,|]/), ...(sumHost ? [`https://${sumHost}`] : [])],
    env: { ...address("GOPROXY", proxies), ...address("GOSUMDB", sums) },
  };
}

function suggest({ read }: Project): Suggestions | undefined {
  if (read("go.mod") === undefined) return undefined;
  return {
    tests: "go test ./...",
    lint: "go vet ./...",
    coverage: "go test -coverpkg=./... -coverprofile=/tmp/cover ./... && go tool cover -func=/tmp/cover",
    coveragePattern: String.raw`total:.*\s([\d.]+)%`,
    sources: "**/*.go",
    installed: "go list -m -f '{{.Version}}' {package}",
  };
}
