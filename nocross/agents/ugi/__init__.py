"""`ugi:COMMAND`: programs that speak the Universal Game Interface, as our players."""
