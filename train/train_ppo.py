"""The same as `nocross train`, with the same options."""

from nocross.cli.main import main
from nocross.cli.train import train

if __name__ == "__main__":
    main(only=train)
