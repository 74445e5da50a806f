#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { main } from "./cli/main.ts";

// pawl mostly waits for other processes. Left alone, V8 grows its young generation by some 25 MB to no purpose.
setFlagsFromString("--semi-space-growth-factor=1");

process.exitCode = await main(process.argv.slice(2));
