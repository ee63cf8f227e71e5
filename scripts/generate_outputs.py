"""The generation step alone: `plum run MODEL --out DIR --no-score`, with the same options."""

import sys

from plum_bench.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:], "--no-score"])
