"""The torch networks and the files that hold them."""
