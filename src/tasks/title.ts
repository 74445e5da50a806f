/** Tasks that by their nature bring no test that failed before. */
const UNTESTABLE =
  /^\W*(docs?\b|tests?(\([^)]*\))?:|document|refactor|rename|clean ?up|tidy|scaffold|set ?up|initiali[sz]e|configure|install|upgrade|bump|polish|(create|add) (the )?(project|directory|folder) )|^\W*(\w+ ){0,2}(readme|changelog)\b|^\W*(add|write) (\S+ ){0,2}tests? (for|to)\b|\(no tests?\)/i;

/** What may stand before a title: `1.2`, `(a)`, `T012`, `Task 3:`, `US-4 -` or `[P]`. */
const NUMBERING =
  /^(?:[\W_]*(?:(?:task|step|phase|story)\s+)?(?:\[[\w -]{1,8}\]|[a-z]{0,8}-?\d+(?:\.\w{1,3})*[a-z]?(?![a-z\d])|(?:[a-z]|[ivx]+)[.)]))*[\W_]*/i;

/** Whether a task's title says that it documents, sets up, refactors or only adds tests. */
export function needsNoTest(title: string): boolean {
  return UNTESTABLE.test(title.replace(/\s+/g, " ").replace(NUMBERING, ""));
}
