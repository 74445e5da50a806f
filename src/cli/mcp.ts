import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { refuseAgents } from "../runs/replies.ts";
import { type Allowed, mcpServer } from "../ui/mcp/server.ts";
import { findRun } from "./find-run.ts";
import { version } from "./version.ts";

export async function mcp(allowed: Allowed): Promise<number> {
  const { env } = process;
  refuseAgents(env, "give a chat agent control of runs");
  const server = mcpServer({ ...allowed, version: version(), cwd: process.cwd(), env, findRun });
  await server.connect(new StdioServerTransport());
  await once(process.stdin, "end");
  return 0;
}
