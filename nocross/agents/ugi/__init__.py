"""The Universal Game Interface: our players as engines, and other engines as players."""
