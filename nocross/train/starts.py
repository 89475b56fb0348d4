"""It has moved to `nocross.game.starts`."""

from nocross.game.starts import set_up_starts as set_up_starts
