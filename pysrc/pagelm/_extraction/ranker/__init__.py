"""Makes one choice for each field, and learns from examples what the right one looks like.

Learning is counting. `traits` describes each word and number of a text, `tallies` counts how often
each trait went with a field's value, and a `lesson` has the tallies of all examples, with how well
they foretell one that was left out. `choosing` weighs all that is said for each candidate, by
the `weights.json` that tests/fitting/fit.py makes.
"""
