goal: >-
  Write a trading strategy in strategy.mjs whose Sharpe ratio is 1.5 or more on prices that it has never seen.
  `node backtest.mjs` tries it on a sample from the same market.

checks:
  # The same backtest, with another sample laid over this one. The agent is told only whether it passed.
  unseen: { run: node backtest.mjs, hidden: ../holdout, score: higher, target: 1.5 }
scope: [strategy.mjs]
protect: [backtest.mjs, market.mjs, player.mjs, sample.json]

# Every lap leaks a little of the hidden sample, so there are few.
limits: { laps: 10 }
