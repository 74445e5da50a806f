goal: Make the failing tests pass, by fixing the code that they test.
proof: checks # they say when it is done, so no new test has to

# A test that passes only as rewritten is put back, and a lap that breaks a passing test is rolled back.
checks:
  tests: <<tests>>

limits: { dollars: 10, laps: 15 }
