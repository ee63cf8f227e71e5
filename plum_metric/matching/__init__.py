"""Reads the answer that a reply settles on, and holds it against the right one."""

# Raised whenever a change moves any verdict; tests/test_fixed_scores.py enforces it.
VERSION = 1


def signature() -> str:
    """Name all that the verdicts depend on, apart from the replies and their targets."""
    return f"measure:correct-{VERSION}"
