/** One home with one dashboard, shared by a file's tests. Each test adds the projects that it needs. */
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { startDashboard } from "../../../scripts/browser.mjs";
import { DIST, eventually, type Files, Project } from "../../support/project.ts";

// biome-ignore lint/suspicious/noExplicitAny: tests look into whatever JSON the server sent
type Json = any;

export const MARKUP = `<img src=x onerror="window.owned=1"><script>window.owned=1</script>`;
/** With a colour, a window title and a mark that turns text around. */
export const HOSTILE = `${MARKUP}\x1b[31m\x1b]0;title\x07\u202eend`;

export class Stage {
  readonly owner = new Project("owner", {});
  readonly #projects: Project[] = [];
  dashboard: Json;

  async open(...args: string[]): Promise<void> {
    this.dashboard = await startDashboard(join(DIST, "cli.js"), this.owner.env, ["--port", "0", ...args]);
  }

  project(files: Files): Project {
    const made = new Project("project", { PAWL_HOME: this.owner.home });
    this.#projects.push(made);
    made.git("init", "--quiet", "--initial-branch=main");
    made.commit(files, "Start");
    return made;
  }

  /** Runs a project until it stops, or with `--detach` until it has begun. */
  async run(files: Files, ...args: string[]): Promise<{ project: Project; run: string }> {
    const project = this.project(files);
    const { json, text } = await project.run(...args);
    if (!json) throw new Error(text);
    return { project, run: json.run };
  }

  async call(path: string, body?: object, method = body ? "POST" : "GET"): Promise<{ status: number; json: Json }> {
    const { origin, token } = this.dashboard;
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`${origin}/api${path}`, { method, headers, body: body && JSON.stringify(body) });
    return { status: response.status, json: await response.json() };
  }

  async get(path: string): Promise<Json> {
    return (await this.call(path)).json;
  }

  until(run: string, holds: (overview: Json) => unknown): Promise<Json> {
    return eventually(async () => {
      const overview = await this.get(`/runs/${run}`);
      return holds(overview) && overview;
    });
  }

  async dispose(): Promise<void> {
    const { json: runs = [] } = await this.owner.pawl("list", "--all", "--json");
    for (const { run, live } of runs) if (live) await this.owner.pawl("stop", run);
    await this.dashboard?.close();
    for (const project of [...this.#projects, this.owner]) await project.dispose();
  }
}

export function stage(...args: string[]): Stage {
  const made = new Stage();
  beforeAll(() => made.open(...args));
  afterAll(() => made.dispose());
  return made;
}

/** A loop that counts to `to`. Lap N waits for the file `go-N` in the folder `gate`. */
export function gated(gate: string, to: number, more: object = {}): Files {
  const wait = `echo "waiting in lap $PAWL_LAP"; until test -e ${gate}/go-$PAWL_LAP; do sleep 0.05; done`;
  return {
    n: "0\n",
    "pawl.yaml": {
      goal: "Count up.",
      agent: { command: `${wait}; echo '{"type":"usage","dollars":1}'; echo $PAWL_LAP > n` },
      checks: { count: { run: "cat n", score: "higher", target: to } },
      scope: ["n"],
      sandbox: { read: [gate] },
      ...more,
    },
  };
}
