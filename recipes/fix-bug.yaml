# The bug, in the words of whoever found it.
goalFile: <<issue>>

checks:
  tests: <<tests>>

# The two land together, so the branch never holds a failing test.
units:
  reproduce:
    goal: Add a test that fails because of this bug, and would pass without it. Do not fix the bug.
    red: true # it has to bring a test that fails
  fix:
    goal: Fix the bug, so that the new test passes.
    needs: [reproduce] # and that test is frozen from here on

limits: { dollars: 10 }
