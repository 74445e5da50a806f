/** A report past one of these limits is refused. The output around it may be of any length. */
export const REPORT_LIMITS = {
  tests: 2_000_000,
  inventoryBytes: 512 * 1024 * 1024,
  /** Held in memory until the runner says more: a Go package's tests, a run's files. */
  held: 200_000,
  /** Failures past this many are counted but not named. The report is still accepted. */
  namedFailures: 10_000,
  /** One attribute or comment in XML, and one line of XML on a stream. */
  xmlValue: 1024 * 1024,
  /** A report that is one JSON document is read whole. */
  jsonBytes: 100 * 1024 * 1024,
  depth: 100,
  packages: 5000,
};

/** A report that will not be read. Its message is for the user. */
export class BadReport extends Error {}

export function refusePast(limit: keyof typeof REPORT_LIMITS, amount: number, what: string): void {
  if (amount <= REPORT_LIMITS[limit]) return;
  throw new BadReport(
    `the report has more than ${REPORT_LIMITS[limit].toLocaleString("en-US")} ${what}, which is pawl's limit`,
  );
}
