/** The HTML report's style sheet. It travels inside the file. */
export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --well: #f5f5f7; --line: #e4e4e9; --text: #18181d; --soft: #63636e;
  --accent: #4f56d3; --good: #17794a; --warn: #a35a00; --bad: #c62f35 }
@media (prefers-color-scheme: dark) { :root { --page: #0d0d10; --well: #1a1a1f; --line: #292930; --text: #ececf0;
  --soft: #9b9ba6; --accent: #939aff; --good: #4fc98a; --warn: #efb04d; --bad: #ff7d80 } }
body { margin: 0; background: var(--page); color: var(--text);
  font: 15px/1.6 -apple-system, "Segoe UI", Inter, system-ui, sans-serif; overflow-wrap: break-word }
main { max-width: 880px; margin: 0 auto; padding: 56px 20px 96px; --tone: var(--warn) }
main.satisfied { --tone: var(--good) } main.running { --tone: var(--accent) } main.error, main.blocked { --tone: var(--bad) }
h1 { margin: 0 0 20px; padding-left: 16px; border-left: 4px solid var(--tone); font-size: 26px; line-height: 1.25;
  font-weight: 600; letter-spacing: -.02em }
h2 { margin: 44px 0 12px; font-size: 17px; font-weight: 600; letter-spacing: -.01em }
strong { font-weight: 600 } ul { padding-left: 20px } li { margin: 4px 0 } li::marker { color: var(--soft) }
h3 { font-size: 15px } blockquote { margin: 12px 0; padding: 1px 16px; border-radius: 5px; background: var(--well) }
blockquote p { white-space: pre-wrap } li li { color: var(--soft) }
code, pre { font: 12.5px/1.6 ui-monospace, "SF Mono", Menlo, Consolas, monospace; background: var(--well); border-radius: 5px }
code { padding: 2px 5px } pre { padding: 14px 16px; white-space: pre-wrap }
.table { overflow-x: auto; border: 1px solid var(--line); border-radius: 10px }
table { width: 100%; min-width: 600px; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums }
th, td { padding: 8px 14px; text-align: left; vertical-align: top } td { border-top: 1px solid var(--line) }
th, td:first-child { white-space: nowrap } th, figcaption, .legend { color: var(--soft); font-size: 12.5px; font-weight: 500 }
.charts { display: grid; gap: 16px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr)); margin-bottom: 12px }
figure { margin: 0; padding: 14px 12px 6px; border: 1px solid var(--line); border-radius: 10px }
figcaption { margin: 0 4px 8px } text { fill: var(--soft); font-size: 11px }
.grid { stroke: var(--line) } .target { stroke: var(--soft); stroke-dasharray: 4 4 }
.best { fill: none; stroke: var(--accent); stroke-width: 1.75 } .area { fill: var(--accent); opacity: .07 }
.kept { fill: var(--accent); color: var(--accent) } .lost { fill: var(--page); stroke: var(--warn); stroke-width: 1.5; color: var(--warn) }
.interval { stroke: var(--soft) } .legend span + span { margin-left: 12px }
@media print { main { padding: 0 } figure, tr { break-inside: avoid } }
`;
