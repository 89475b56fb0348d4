"""The same as `nocross export`, with the same options."""

from nocross.cli.export import export
from nocross.cli.main import main

if __name__ == "__main__":
    main(only=export)
