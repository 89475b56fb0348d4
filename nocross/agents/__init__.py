"""Players, and the specs that name them."""
