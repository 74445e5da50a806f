import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Insert, Policy, Problem } from "../sandbox/sandbox.ts";
import type { Account, Adapter } from "./adapter.ts";
import { openGateway } from "./gateway/gateway.ts";
import { copyPersonal, writeInto } from "./home/furnish.ts";
import { SharedLogin } from "./home/login.ts";
import { followRecords } from "./home/records.ts";
import { userOf, userPath } from "./home/user.ts";
import { only, parseJson } from "./json.ts";
import type { Launch, Session } from "./launch.ts";
import { type Cli, locateCli } from "./locate.ts";
import { isLoopback } from "./providers.ts";
import type { Claim, Report } from "./report.ts";
import { Tally } from "./tally.ts";
import { withUnpacked } from "./version.ts";

const POLL = 250;

type Listener = (said: Report | Claim) => void;

export async function launchCli(session: Session): Promise<Launch | Problem> {
  const cli = locateCli(session.agent.name ?? "", session.agent, session.env);
  if ("problem" in cli) return cli;
  const { adapter, program } = cli;
  const { args, policy, listen } = await prepareCli(cli, session);
  return {
    label: adapter.name,
    argv: [program.path, ...args, ...(session.agent.args ?? [])],
    policy,
    begin: (stdin) => stdin.end(session.brief),
    read(line) {
      const event = parseJson(line);
      if (event) adapter.read(event).forEach(listen);
    },
    ifMute: `It may be waiting for a login. ${adapter.signIn}`,
  };
}

/** Furnishes the CLI's home, and opens its way to a model. */
export async function prepareCli(
  cli: Cli,
  session: Session,
): Promise<{ args: string[]; policy: Policy; listen: Listener }> {
  const { adapter, program, access } = cli;
  const { agent, env, impartial, policy: given, monitor } = session;
  const unpacked = await withUnpacked(cli, session, given);
  const way = access.billing === "key" ? { gate: await openGateway(access, session) } : { account: access };
  const tree = session.sandbox.inside("tree", given.tree);
  const command = adapter.start({ ...userOf(adapter, agent, env), ...way, impartial, tree });
  if (command.warning) monitor.report({ type: "warning", text: command.warning });
  if (!impartial) await copyPersonal(adapter, session);
  for (const [path, content] of Object.entries(command.files)) writeInto(given.home, path, content);

  const policy: Policy = {
    ...unpacked,
    read: [...given.read, ...program.read],
    inserts: [...given.inserts, ...(impartial ? masks(adapter, session) : [])],
    env: { ...unpacked.env, ...only(command.env, (name) => command.env[name] !== undefined) },
  };
  const args = command.args.flatMap((arg) => arg || []);
  return way.gate
    ? { args, policy: { ...policy, ports: [...policy.ports, way.gate.port] }, listen: besideGateway(session) }
    : { args, policy: reaching(way.account, policy), listen: onAccount(adapter, way.account, session) };
}

/** The gateway knows the usage and the provider's health first-hand, so the CLI's account of them is dropped. */
function besideGateway({ monitor }: Session): Listener {
  return (said) => {
    if (!isClaim(said) && said.type !== "setback") monitor.report(said);
  };
}

/** With no gateway, the CLI's output and its files in the home are all that there is to go by. */
function onAccount(adapter: Adapter, account: Account, session: Session): Listener {
  const { monitor, secrets, policy, agent } = session;
  const tally = new Tally(account.provider, (report) => monitor.report(report));
  tally.count({ type: "model", model: agent.model?.split("/").at(-1) ?? "" });
  secrets.add(...Object.values(account.env ?? {}));

  const userFile = account.login && userPath(adapter, session.env, account.login.file);
  if (account.login && userFile) {
    const login = new SharedLogin(account.login, userFile, policy.home, secrets);
    poll(session, () => login.sync());
  }
  const { records } = adapter;
  const readRecords =
    records &&
    followRecords(policy.home, records.folder, (line) => {
      for (const claim of records.read(parseJson(line) ?? {})) tally.count(claim);
    });
  if (readRecords) poll(session, readRecords);

  return (said) => {
    // The records name the model and price each call by itself, which a total cannot.
    if (said.type === "total") readRecords?.();
    if (said.type === "text" || said.type === "tool") monitor.report({ type: "recovered" });
    if (isClaim(said)) tally.count(said);
    else monitor.report(said);
  };
}

function isClaim(said: Report | Claim): said is Claim {
  return said.type === "model" || said.type === "call" || said.type === "total";
}

/** Runs `look` throughout the session, and once more after it. */
function poll({ monitor, defer }: Session, look: () => void): void {
  const timer = setInterval(() => {
    try {
      look();
    } catch (error) {
      monitor.fail(error);
    }
  }, POLL);
  defer(() => {
    clearInterval(timer);
    look();
  });
}

function reaching({ hosts, base, env }: Account, policy: Policy): Policy {
  const own = base && URL.canParse(base) ? new URL(base) : undefined;
  const port = own && isLoopback(own) ? [Number(own.port || (own.protocol === "https:" ? 443 : 80))] : [];
  const allow = own && !isLoopback(own) ? [...hosts, own.host] : hosts;
  const { network } = policy;
  const before = network.kind === "hosts" ? network : { allow: [], onRefused: () => {} };
  return {
    ...policy,
    env: { ...policy.env, ...env },
    ports: [...policy.ports, ...port],
    network: network.kind === "open" ? network : { ...before, kind: "hosts", allow: [...before.allow, ...allow] },
  };
}

/** An empty folder over each that the CLI would load regardless. Only bubblewrap can do so without changing the tree. */
function masks({ masked = [] }: Adapter, { sandbox, policy, cache }: Session): Insert[] {
  if (sandbox.kind !== "bubblewrap") return [];
  const empty = join(cache, "empty");
  mkdirSync(empty, { recursive: true });
  return [...new Set(masked.flatMap((folder) => [folder, join(policy.cwd, folder)]))]
    .filter((at) => lstatSync(join(policy.tree, at), { throwIfNoEntry: false })?.isDirectory())
    .map((at) => ({ path: empty, at, writable: false }));
}
