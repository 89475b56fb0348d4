"""Tree search that a network guides."""
