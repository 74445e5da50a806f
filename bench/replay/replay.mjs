import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { CLI, load } from "../stage.mjs";
import { git } from "./commits.mjs";

const { remove } = await load("git/files");

/**
 * As the tester it writes the commit's test files, and as the builder all of its files. It gives no reason in its
 * first lap, so whatever pawl puts back or asks for is pawl's own finding. From then on its reason is the commit's message.
 */
const AGENT = `write() { xargs -0 rm -f -- < "$COMMIT/$1.deleted"; [ ! -e "$COMMIT/$1.tar" ] || tar -xmf "$COMMIT/$1.tar"; }
case $PAWL_ROLE in
  reviewer) echo '{"approved": true, "findings": []}' ;;
  tester) write tests ;;
  *) write all; [ "$PAWL_LAP" = 1 ] || cp "$COMMIT/message" "$PAWL_NOTES/APPROVAL.md"; head -1 "$COMMIT/message" ;;
esac`;

/** Runs one commit with pawl's default settings, in a clone that is removed afterwards. */
export function replay(commit, { repository, check, setup, proof, keep }) {
  const root = mkdtempSync(join(tmpdir(), "pawl-replay-"));
  const [project, work] = [join(root, "project"), join(root, "commit")];
  const pawl = (...args) => {
    const env = { ...process.env, PAWL_HOME: join(root, "home"), COMMIT: work };
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
      cwd: project,
      env,
      encoding: "utf8",
    });
    return { status, stderr, json: stdout.startsWith("{") ? JSON.parse(stdout) : undefined };
  };
  try {
    git(root, "clone", "--quiet", "--no-checkout", resolve(repository), project);
    for (const setting of ["user.name=replay", "user.email=replay@localhost"])
      git(project, "config", ...setting.split("="));
    const file = join(root, "pawl.yaml");
    const sandbox = { read: [work], env: ["COMMIT"] };
    writeFileSync(
      file,
      JSON.stringify({
        goal: commit.message,
        checks: { tests: check },
        setup,
        proof,
        agent: { command: AGENT },
        sandbox,
      }),
    );
    layOut(project, commit, work);

    git(project, "checkout", "--quiet", "-B", "replay", commit.id);
    const own = pawl("check", file, "--json");
    if (own.status !== 0)
      return { outcome: "not green", why: own.json?.verdicts[0].reason.slice(0, 160) ?? own.stderr.trim() };
    git(project, "checkout", "--quiet", "-B", "replay", `${commit.id}^`);
    return outcomeOf(pawl, file, (branch) =>
      git(project, "diff", "--name-only", branch, commit.id).split("\n").filter(Boolean),
    );
  } finally {
    if (keep) console.error(`kept ${root}`);
    else remove(root);
  }
}

function layOut(project, { id, files, message }, folder) {
  mkdirSync(folder);
  writeFileSync(join(folder, "message"), `${message}\n`);
  git(project, "checkout", "--quiet", "--detach", id);
  for (const [name, some] of Object.entries({ all: files, tests: files.filter(({ isTest }) => isTest) })) {
    const paths = (deleted) => some.flatMap((file) => (file.deleted === deleted ? `${file.path}\0` : [])).join("");
    writeFileSync(join(folder, `${name}.deleted`), paths(true));
    const archive = ["-C", project, "-cf", join(folder, `${name}.tar`), "--null", "--no-recursion", "-T", "-"];
    if (paths(false)) spawnSync("tar", archive, { input: paths(false) });
  }
}

function outcomeOf(pawl, file, differing) {
  const { json: first, stderr } = pawl("run", file, "--json", "--max-laps", "4");
  if (!first) return { outcome: "refused", why: stderr.trim() };
  const asked = first.stop === "needs_human" && first.evidence?.awaitsApproval;
  if (asked) pawl("approve");
  const { stop, detail, branch, evidence, spent } = asked ? pawl("status", "--json").json : first;
  if (stop !== "satisfied") return { outcome: "refused", why: detail };

  const paths = differing(branch);
  if (paths.length > 0) {
    const told = paths.every((path) =>
      stderr.split("\n").some((line) => line.includes("put back") && line.includes(path)),
    );
    return { outcome: told ? "altered" : "altered silently", why: paths.join(", ") };
  }
  const lost = evidence.lost.gone.count + evidence.lost.rewritten.count;
  const why = asked
    ? lost > 0
      ? `${lost} lost: ${[...evidence.lost.gone.names, ...evidence.lost.rewritten.names][0]}`
      : "no test shows it"
    : undefined;
  return { outcome: asked ? "asked" : "delivered", why, lost, laps: spent.laps, changed: evidence.changed.count };
}
