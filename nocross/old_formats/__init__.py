"""What the files of earlier releases mean in today's terms."""
