import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { UsageError } from "../engine/usage-error.ts";
import { type Allowed, mcpServer } from "../mcp/server.ts";
import { findRun } from "./find-run.ts";
import { version } from "./version.ts";

export async function mcp(allowed: Allowed): Promise<number> {
  const { env } = process;
  if (env.PAWL_ROLE) throw new UsageError("a run's own agent cannot supervise it, and this is an agent's session.");
  const server = mcpServer({ ...allowed, version: version(), cwd: process.cwd(), env, findRun });
  await server.connect(new StdioServerTransport());
  await once(process.stdin, "end");
  return 0;
}
