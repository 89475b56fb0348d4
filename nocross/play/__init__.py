"""A person against an agent, in a window or in the terminal."""
