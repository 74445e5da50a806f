goal: Improve the Nim player in player.mjs until it wins at least nine of ten games that can be won.

checks:
  # A lap is kept only if it beats the best player so far, which is in $PAWL_BEST.
  duel: { run: node match.mjs $PAWL_BEST/player.mjs, score: higher, against: best, target: 0.55 }
  expert: { run: node match.mjs, score: higher, target: 0.9 }
done: expert
scope: [player.mjs]
protect: [seat.mjs]
