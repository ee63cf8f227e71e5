"""Runs models on PLUM, and analyses and publishes the results."""
