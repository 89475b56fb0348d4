"""Running a network on positions."""
