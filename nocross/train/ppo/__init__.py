"""Self-play with `nocross.sb3`."""
