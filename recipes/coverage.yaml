goal: >-
  Add tests until they cover <<percent>>% of the code. Each has to assert behaviour that a user relies on.
proof: checks # they say when it is done, so no new test has to

# A lap that changes anything else is rolled back, so coverage cannot rise by deleting code.
scope: ["**/test/**", "**/tests/**", "**/__tests__/**", "**/*.{test,spec}.*", "**/*_test.*", "**/test_*.py"]

checks:
  tests: <<tests>>
  coverage:
    run: <<coverage>>
    score: higher
    pattern: <<pattern>>
    target: <<percent>>
    after: [tests]

# No number can tell a test that asserts nothing, so a second agent reads them. It can only ask for more work.
roles:
  writer: Test what is not yet covered.
  critic: { brief: "Object to any new test that would still pass if the code under it were wrong.", review: true }

limits: { dollars: 15, laps: 20 }
