"""Answers made elsewhere, in a table of any format."""
