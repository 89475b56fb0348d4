"""The same as `nocross train --preset alphazero`, with the same options."""

import sys

from nocross.cli.main import main
from nocross.cli.train import train

if __name__ == "__main__":
    arguments = sys.argv[1:]
    resumes = any(word == "--resume" or word.startswith("--resume=") for word in arguments)
    if not resumes:  # a stored run has its preset already
        arguments = ["--preset", "alphazero", *arguments]
    main(arguments, only=train)
