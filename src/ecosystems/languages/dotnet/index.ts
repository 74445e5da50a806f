/** C#, F# and the other languages of .NET. */

import type { Ecosystem } from "../../ecosystem.ts";
import { treeSitter } from "../../syntax/tree-sitter.ts";
import { nUnit, trx, vsTest } from "./reports.ts";

export const dotnet: Ecosystem = {
  parsers: [treeSitter("c-sharp", /\.cs$/)],
  signs: {
    suppression: /#pragma warning disable.*|#nullable disable.*|\[SuppressMessage\([^\]]*\]/,
    swallowing: /\bcatch\s*(\((System\.)?Exception( \w+)?\)\s*)?\{\s*(return\b(?! false)[^(){}\n]*\s*)?\}/,
  },
  files: {
    tests: [/(^|\/)[^/]+\.\w*Tests?\/.*\.(cs|fs|vb)$/, /Tests?\.(cs|fs|vb)$/],
    settings: [/\.runsettings$|(^|\/)xunit\.runner\.json$/],
  },
  reports: [vsTest],
  reportFiles: { xml: [trx, nUnit] },
  runners: {
    commands: /dotnet test/,
    // MSBuild takes each variable as a property.
    namingEnv: ({ reports }) => ({ VSTestLogger: "trx", VSTestResultsDirectory: `${reports}/${vsTest.name}` }),
  },
};
