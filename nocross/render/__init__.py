"""A position as text, as SVG or on matplotlib axes."""
