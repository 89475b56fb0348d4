"""Training runs: their settings, folder, loop and learners."""
