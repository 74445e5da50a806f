goal: Clear the type and lint errors without changing behaviour.

# No file lands if it makes this worse.
checks:
  tests: <<tests>>

# One unit for each file, which may change only that file. A file that is already clean costs nothing.
units:
  clear:
    each: <<files>>
    goal: Clear the errors in {}. Fix each one; do not silence it with a comment or a cast.
    checks:
      clean: <<lint>>

parallel: 4
attempts: 2
limits: { dollars: 20 }
