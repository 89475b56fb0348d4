"""The same as `nocross train --preset alphazero`, with the same options."""

import sys

from nocross.cli.main import main
from nocross.cli.train import train

if __name__ == "__main__":
    resumes = any(arg.partition("=")[0] == "--resume" for arg in sys.argv)
    main([*([] if resumes else ["--preset", "alphazero"]), *sys.argv[1:]], only=train)
