"""Answers made elsewhere: `plum score`, and the scored files that `plum report` reads."""
