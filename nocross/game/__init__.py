"""The rules and the compiled engine that everything else runs on."""
