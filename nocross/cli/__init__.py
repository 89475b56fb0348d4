"""The command line: one small module a command, each importing its work lazily."""
