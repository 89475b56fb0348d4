"""`python -m nocross` is the command `nocross`."""

from nocross.cli.main import main

if __name__ == "__main__":
    main()
