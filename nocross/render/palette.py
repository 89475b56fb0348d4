"""The colours that every picture shares."""

# From the Okabe-Ito palette, which colour-blind readers can tell apart. Shapes differ as well.
PLAYER_COLOURS = ("#0072B2", "#E69F00")
NUMBER_COLOURS = ("white", "black")  # of a move's number on its player's colour
MISTAKE_COLOUR = "#D55E00"
BEST_COLOUR = "#007A5A"
MODEL_COLOUR = "#6A51A3"
WIN_COLOUR = "#009E73"
