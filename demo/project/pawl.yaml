goal: Make the settings parser accept comments, blank lines and quoted values.
checks:
  tests: node --test
agent:
  command: node "$DEMO_AGENT" # scripted
sandbox:
  read: [../scripted-agent.mjs]
  env: [DEMO_AGENT]
