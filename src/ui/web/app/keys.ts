/** A key presses the element that names it in `data-key`, so a key works exactly where its control is shown. */
export const KEYS: [keys: string[], does: string][] = [
  [["j", "k"], "Next and previous row"],
  [["Enter"], "Open the row"],
  [["1", "…", "9"], "Go to a tab"],
  [["[", "]"], "Previous and next page"],
  [["u"], "Up one level"],
  [["g"], "All runs"],
  [["/"], "Filter"],
  [["a"], "Go to the open request"],
  [["s"], "Say something to the agent"],
  [["c"], "Comment on the change"],
  [["↑", "↓"], "Move between a diff's lines"],
  [["l"], "Change the limits"],
  [["m"], "Merge"],
  [["t"], "Light or dark"],
  [["?"], "These keys"],
];

export function listenForKeys(): void {
  addEventListener("keydown", (event) => {
    const target = event.target as HTMLElement;
    if (event.metaKey || event.ctrlKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (target.matches("input:not([type=checkbox]), textarea, select"))
      return void (event.key === "Escape" && target.blur());
    if (event.key === "j" || event.key === "k") return move(event.key === "j" ? 1 : -1);
    const control = [...document.querySelectorAll<HTMLElement>("[data-key]")].findLast(
      ({ dataset }) => dataset.key === event.key,
    );
    if (!control) return;
    event.preventDefault();
    if (control.matches("input, textarea")) control.focus();
    else control.click();
  });
}

function move(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("a.row[href], button.row, a.node[href], a.span")];
  const at = rows.indexOf(document.activeElement as HTMLElement);
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}
