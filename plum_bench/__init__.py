"""Runs models on PLUM, and analyses and publishes the results."""

from plum_bench.api import load, report, rescore, run

__all__ = ["load", "report", "rescore", "run"]
