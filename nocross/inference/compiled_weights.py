"""The compact network's weights, laid out for compiled code."""

INPUT_SCALE = 4
SCORE_SCALE = 3  # kills and blunders need logits far from the rest, and need them early
