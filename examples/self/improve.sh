#!/bin/sh
# pawl improves pawl. In a clone, commit a failing test under test/sdk, and then:
#   examples/self/improve.sh "GOAL" [flags of pawl run]
# The build in dist drives the run, under the checks of ./pawl.yaml as they stand now. No agent can reach either.
# Only a satisfied run is merged and built, and that build drives the next one.
set -eu
goal=$1
shift
cd "$(dirname "$0")/../.."
[ -e dist/cli.js ] || node scripts/build.mjs
node dist/cli.js run --goal "$goal" "$@"
node dist/cli.js merge
node scripts/build.mjs
