"""`nocross engine`: our players behind the Universal Game Interface."""
