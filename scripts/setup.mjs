// Installs what `npm run demo` or `npm test` needs and is missing. Plain Node: it runs before `npm ci` has.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const tools = join(root, ".tools");

const folders = [...(process.env.PATH ?? "").split(delimiter), join(tools, "bin")];
const onPath = (program) => folders.some((folder) => existsSync(join(folder, program)));
const list = (folder) => (existsSync(folder) ? readdirSync(folder) : []);
const hasMavenPlugin = (name) => existsSync(`/usr/share/maven-repo/org/apache/maven/plugins/maven-${name}-plugin`);

/** Debian's packages, each with the sign that it is already there. */
const FOR_DEMO = { bubblewrap: () => process.platform !== "linux" || onPath("bwrap") };
const FOR_TESTS = {
  ...FOR_DEMO,
  "git-lfs": () => onPath("git-lfs"),
  curl: () => onPath("curl"),
  postgresql: () =>
    list("/usr/lib/postgresql").some((version) => existsSync(`/usr/lib/postgresql/${version}/bin/initdb`)),
  "python3-pytest": () => onPath("pytest"),
  "python3-venv": () => list("/usr/lib").some((name) => existsSync(`/usr/lib/${name}/ensurepip/__init__.py`)),
  "golang-go": () => onPath("go"),
  cargo: () => onPath("cargo"),
  gcc: () => onPath("cc"),
  perl: () => onPath("prove"),
  ruby: () => onPath("ruby"),
  "ruby-rspec": () => onPath("rspec"),
  "php-cli": () => onPath("php"),
  phpunit: () => onPath("phpunit"),
  "g++": () => onPath("g++"),
  make: () => onPath("make"),
  cmake: () => onPath("cmake"),
  "libgtest-dev": () => existsSync("/usr/include/gtest/gtest.h"),
  coq: () => onPath("coqc"),
  "default-jdk-headless": () => onPath("javac"),
  maven: () => onPath("mvn"),
  // Debian's own Maven repository, so that Maven runs offline.
  junit4: () => existsSync("/usr/share/java/junit4.jar"),
  "libsurefire-java": () => hasMavenPlugin("surefire"),
  "libmaven-compiler-plugin-java": () => hasMavenPlugin("compiler"),
  "libmaven-resources-plugin-java": () => hasMavenPlugin("resources"),
  chromium: () => onPath("chromium"),
  "openssh-client": () => onPath("ssh-keygen"),
  tmux: () => onPath("tmux"),
  z3: () => onPath("z3"),
};

const missing = [];

function run(program, args, options = {}) {
  return spawnSync(program, args, { cwd: root, stdio: ["inherit", 2, 2], ...options }).status === 0;
}

function installRoot() {
  if (upToDate(".")) return;
  console.error("setup: installing pawl's packages with npm ci");
  if (!run("npm", ["ci", "--no-audit", "--no-fund"])) missing.push("pawl's packages (npm ci)");
}

/** npm records what it installed in the lockfile's own format. */
function upToDate(folder) {
  const packages = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {});
  const installed = packages(join(root, folder, "node_modules/.package-lock.json"));
  return Object.entries(packages(join(root, folder, "package-lock.json"))).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

function installPackage(folder) {
  if (upToDate(folder)) return;
  console.error(`setup: installing the packages of ${folder} with npm`);
  // This goes by the lockfile too. `npm ci` would refuse one that lacks another platform's optional binary.
  if (!run("npm", ["install", "--no-save", "--no-audit", "--no-fund"], { cwd: join(root, folder) })) {
    missing.push(`the packages of ${folder}`);
  }
}

function installFromDebian(packages) {
  const absent = () => Object.keys(packages).filter((name) => !packages[name]());
  const wanted = absent();
  if (wanted.length === 0) return;
  const asRoot = process.getuid?.() === 0 ? [] : ["sudo"];
  if (["apt-get", ...asRoot].every(onPath)) {
    const [program, ...apt] = [...asRoot, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"];
    const install = (...names) => run(program, [...apt, "install", "-y", "--no-install-recommends", ...names]);
    console.error(`setup: installing ${wanted.join(", ")} with ${[...asRoot, "apt-get"].join(" ")}`);
    run(program, [...apt, "update"]);
    // One package that cannot be had should not cost the others.
    if (!install(...wanted) && wanted.length > 1) for (const name of absent()) install(name);
  }
  missing.push(...absent().map((name) => `${name} (Debian's name for the package)`));
}

/** For what Debian does not package. The program is linked into .tools/bin as `name`. */
function installFromCondaForge(name, spec, program) {
  if (onPath(name)) return;
  if (onPath("micromamba")) {
    console.error(`setup: installing ${spec} from conda-forge into .tools with micromamba`);
    const link = join(tools, "bin", name);
    if (run("micromamba", ["create", "-q", "-y", "-p", join(tools, name), "-c", "conda-forge", spec])) {
      mkdirSync(join(tools, "bin"), { recursive: true });
      rmSync(link, { force: true });
      symlinkSync(join("..", name, "bin", program), link);
    }
  }
  if (!onPath(name)) missing.push(`${spec} (put it on the PATH as ${name}, or install micromamba)`);
}

const purpose = process.argv[2];
if (!["demo", "test", "debian"].includes(purpose)) {
  console.error("usage: node scripts/setup.mjs demo|test|debian");
  process.exit(2);
}
if (purpose !== "debian") installRoot();
if (purpose !== "test") installFromDebian(purpose === "demo" ? FOR_DEMO : FOR_TESTS);
else {
  // Debian's packages take as long as all the others, so they are installed meanwhile.
  const debian = once(spawn(process.execPath, [process.argv[1], "debian"], { stdio: "inherit" }), "exit");
  installPackage("test/agents");
  installPackage("test/tools");
  installFromCondaForge("temporal", "temporalio-cli", "temporal");
  installFromCondaForge("uv", "uv", "uv");
  installFromCondaForge("git-reftable", "git>=2.48", "git");
  installFromCondaForge("node24", "nodejs=24", "node");
  for (const name of ["bun", "deno", "cargo-nextest", "gradle", "gh", "glab"]) installFromCondaForge(name, name, name);
  await debian;
}
for (const what of missing) console.error(`setup: could not install ${what}`);
if (missing.length > 0 && purpose !== "demo") console.error("setup: the tests that need these will be skipped or fail");
