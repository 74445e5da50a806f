# For pawl's work on itself: see examples/self/improve.sh.
setup: none
sandbox: { read: [node_modules] }
checks:
  tests: node_modules/.bin/vitest run test/layers test/sdk --exclude '**/{run,types}.test.ts' --no-cache --configLoader runner
  types: node_modules/.bin/tsc --noEmit
scope: [src/**, test/**, docs/**]
limits: { dollars: 10, laps: 10 }
