"""A position as text or on matplotlib axes."""
