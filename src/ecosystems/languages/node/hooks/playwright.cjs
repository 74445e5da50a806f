// A reporter that Playwright loads beside the project's own.
const { begin, claim } = require("./listing.cjs");

module.exports = class {
  printsToStdio() {
    return false;
  }

  onBegin(config, suite) {
    claim();
    Object.assign(this, { config, suite, listing: begin("Playwright") });
  }

  /** An error outside any test comes before the run begins, if a file does not load. */
  onError({ location }) {
    this.errors = [...(this.errors ?? []), location?.file];
  }

  onEnd({ status: ending }) {
    const { config, suite, listing = begin("Playwright"), errors = [] } = this;
    for (const file of errors) if (file) listing.add({ file, status: "failed", kind: "invented" });
    for (const test of suite?.allTests() ?? []) {
      const [, project, , ...titles] = test.titlePath();
      const isExpectedToFail = test.outcome() === "expected" && test.expectedStatus !== "passed";
      const status = !test.ok() ? "failed" : test.outcome() === "skipped" || isExpectedToFail ? "skipped" : "passed";
      listing.add({ file: test.location.file, suites: [project, ...titles.slice(0, -1)], name: test.title, status });
    }
    listing.end(ending === "failed" && config?.maxFailures);
  }
};
