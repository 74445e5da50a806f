goal: Make the failing tests pass, by fixing the code that they test.

# The tests and their settings are protected, and a lap that breaks a passing test is rolled back.
checks:
  tests: <<tests>>

limits: { dollars: 10, laps: 15 }
