goal: Make the benchmark faster without changing behaviour. Profile first, and try one idea a lap.
proof: checks # they say when it is done, so no new test has to

checks:
  tests: <<tests>>
  speed:
    run: <<bench>> # its files are protected
    score: lower # the last line that it prints. Add `target:` to stop at a number
    repeat: 5 # the median counts
    tolerance: 2% # set it above the benchmark's own noise
    after: [tests]
    exclusive: true

# A lap has to be faster to be kept. The run is satisfied when it has beaten the start, and five laps in a row have not.
keep: better
limits: { dollars: 15, stall: 5, plateau: 5 }
