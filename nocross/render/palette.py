"""The colours that every picture shares."""

# From the Okabe-Ito palette, which colour-blind readers can tell apart. Shapes differ as well.
PLAYER_COLOURS = ("#0072B2", "#E69F00")
NUMBER_COLOURS = ("white", "black")  # of a move's number on its player's colour
MISTAKE_COLOUR = "#D55E00"
