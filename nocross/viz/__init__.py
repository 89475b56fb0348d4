"""The matplotlib validator, playing a game yourself, and learning curves."""
