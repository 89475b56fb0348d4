"""The same as `nocross view`, with the same options."""

from nocross.cli.main import main
from nocross.cli.view import view

if __name__ == "__main__":
    main(only=view)
