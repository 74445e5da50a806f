goal: >-
  Make the heat sink in design.json as light as you can, and lighter than 120 g. It has to keep its chip under 70 °C,
  and stay within the bounds that simulate.mjs states.

checks:
  # A design that is too hot or out of bounds has no score, and no score is worse than any.
  grams: { run: node simulate.mjs, score: lower, target: 120 }
keep: better
scope: [design.json]
protect: [simulate.mjs]
