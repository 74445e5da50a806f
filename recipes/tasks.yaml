# A Markdown checklist, prd.json or spec-kit tasks.md. Each task is a unit, and is ticked when it lands.
tasks: <<tasks>>

# A task has to bring tests that fail without it, and may break none.
checks:
  tests: <<tests>>

attempts: 3
limits: { dollars: 25 }
