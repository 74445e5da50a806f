import { constants } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { Lines } from "../../sandbox/lines.ts";
import { JSON_FORMATS, XML_FORMATS } from "../table.ts";
import type { Findings } from "./findings.ts";
import { listingParser } from "./formats/listing.ts";
import { XmlDocument } from "./formats/xml.ts";
import { BadReport, REPORT_LIMITS, refusePast } from "./limits.ts";
import { Output } from "./output.ts";

const UNREAD = "it holds no test results in a format that pawl reads";

/** Reads a report file in any format. `runner` is given for a side report, whose tests go under that name. */
export async function readReportFile(path: string, findings: Findings, runner?: string): Promise<void> {
  // Code under test chose what is at this path: a link could lead anywhere, and a pipe would never end.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(({ code }) => {
    throw new BadReport(code === "ELOOP" ? "it is a link, not a file" : `it cannot be opened (${code})`);
  });
  try {
    if (!(await file.stat()).isFile()) throw new BadReport("it is not a plain file");
    const { buffer, bytesRead } = await file.read(Buffer.alloc(256), 0, 256, 0);
    const beginning = buffer.toString("utf8", 0, bytesRead).trimStart();
    if (runner && path.endsWith(".jsonl")) await readListing(file, findings, runner);
    else if (runner || beginning.startsWith("<")) await readXml(file, findings, runner);
    // `go test -json` writes one object on each line, and is read like any other output.
    else if (beginning.startsWith("{") && !/^\{"(Time|Action|ImportPath)"/.test(beginning))
      await readJson(file, findings);
    else await readOutput(file, findings);
    if (findings.formats.size === 0 && !runner) throw new BadReport(UNREAD);
  } finally {
    await file.close();
  }
}

function chunksOf(file: FileHandle): ReturnType<FileHandle["createReadStream"]> {
  return file.createReadStream({ start: 0, autoClose: false });
}

async function readListing(file: FileHandle, findings: Findings, runner: string): Promise<void> {
  const parser = listingParser(runner, findings.reportFor(runner));
  const lines = new Lines((line) => parser.line(line), REPORT_LIMITS.xmlValue);
  for await (const chunk of chunksOf(file)) lines.write(chunk);
  parser.end();
}

async function readXml(file: FileHandle, findings: Findings, runner?: string): Promise<void> {
  const document = new XmlDocument((root) => {
    const format = XML_FORMATS.find(({ roots }) => roots.includes(root));
    if (!format) throw new BadReport(UNREAD);
    return format.reader(findings.reportFor(runner ?? format.name));
  });
  for await (const text of chunksOf(file).setEncoding("utf8")) document.write(text);
  if (document.closed) return;
  if (!runner) throw new BadReport("the XML stops before its last tag");
  // PHPUnit makes its report file as it starts, and fills it as it ends.
  findings.reportFor(runner).incomplete(`${runner} stopped before the end of its tests`);
}

async function readJson(file: FileHandle, findings: Findings): Promise<void> {
  refusePast("jsonBytes", (await file.stat()).size, "bytes of JSON");
  const text = new TextDecoder().decode(await file.readFile());
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    throw new BadReport(`it is not valid JSON: ${(error as Error).message.slice(0, 200)}`);
  }
  const format = JSON_FORMATS.find(({ name, read }) => read(document, findings.reportFor(name)));
  if (!format) throw new BadReport(UNREAD);
  findings.reportFor(format.name).recognised();
}

async function readOutput(file: FileHandle, findings: Findings): Promise<void> {
  const output = new Output(findings);
  for await (const chunk of chunksOf(file)) output.write("stdout", chunk);
  output.end();
}
