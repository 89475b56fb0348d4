"""What any layer may need: errors, files, compiling, threads and workers."""
