"""Games of self-play with their search targets, on disk. docs/datasets.md has the format."""
