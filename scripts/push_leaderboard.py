"""Build the leaderboard and update its Space: `plum leaderboard RESULTS --out DIR --push`."""

import sys
from tempfile import TemporaryDirectory

from plum_bench.cli import main

if __name__ == "__main__":
    with TemporaryDirectory() as site:
        # An --out among the arguments comes later, and wins.
        main(["leaderboard", "--push", "--out", site, *sys.argv[1:]])
