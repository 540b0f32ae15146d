"""The thresholds of the judge. Those that a methods paragraph quotes are in `_results/provenance.py`."""

# A size leaves the quartiles if they hold less than this share of the curve's height.
MISSED_RISE, MISSED_TURN = 1 / 3, 1 / 2

# An effect that is sure, but under both of these, is none: beside the predictions' spread, and beside the noise.
TRIFLE, TRIFLE_BESIDE_NOISE = 0.02, 0.2
SMALL = 0.25  # the most that the estimate of "no effect" may be, in standard deviations of the noise
# The noise counts up to this: of the target's standard deviation, or in a log or log-odds.
MOST_NOISE = 0.55

MISSING_MATTERS = 0.15  # of the spread of the predictions
MISSING_BY_CHANCE, FEWEST_MISSING = 0.005, 5

NOTABLE_PAIR, PAIR_CHANCE = 0.05, 0.9  # of the spread of the predictions; and the chance that it is so large
COLLINEAR, COPIES = 0.85, 0.9999  # correlations from which two inputs may share one effect, and surely do
CLEAR_FOR_A_LINE = 4.0  # standard errors of the size, from which a curve may be called straight
OVERLOOKED = 0.5  # of the curve's typical standard error: a draw's own error, for its verdict
STRAIGHT_IN_LOG = 0.025  # the most that a curve may miss a line in the input's log, as a share of its height

WIDE_GAP, FEWEST_BESIDE_GAP = 0.15, 0.05  # of an input's range; and the share of the rows on each side
CLEAR_TAIL, LARGE_TAIL, FEWEST_IN_TAIL = 3.0, 0.2, 3  # in standard errors; of the curve's height; rows
SHORT_TAIL = 0.15  # of the grid's length
UNMIXED = 1.2  # R-hat between the two runs of the chain

CURVES_ALIKE = 0.6  # the least correlation of two models' curves that agree
ALE_CONFIRMS = 0.33  # the least share of the curve's size that ALE must find
RIVAL_MOVES = 0.07  # a rival's curve's standard deviation, beside that of the predictions
