goal: >-
  Upgrade <<package>> to version <<version>>, in the manifest and the lockfile, and adapt the code to it.
  Read its changelog first.
proof: checks # they say when it is done, so no new test has to

# Setup runs again whenever the lockfile changes, so these see what a fresh install gives.
checks:
  upgraded: |-
    v=$(<<installed>>); echo "<<package>> is at $v"
    case "${v#v}" in <<version>> | <<version>>.*) ;; *) exit 1 ;; esac
  tests: <<tests>>

# pawl guards the test runner's own version. To upgrade that, lift its manifest and lockfile, as in:
# protect: ["!package.json", "!package-lock.json"]

limits: { dollars: 10, laps: 10 }
