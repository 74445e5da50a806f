goal: Make the benchmark faster without changing behaviour. Profile first, and try one idea a lap.
proof: checks # they say when it is done, so no new test has to

checks:
  tests: <<tests>>
  speed:
    run: <<bench>> # its files are protected
    score: lower # the last line that it prints. Add `target:` to stop at a number
    after: [tests]
    exclusive: true

# A lap is kept only if it is faster by more than the noise. At a stall the search widens, and when that finds nothing
# more, the best is measured afresh against the start. Add `parallel: 3` to try three ideas at once.
keep: better
limits: { dollars: 15 }
