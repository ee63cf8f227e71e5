"""Small pieces of the sentences that PLUM prints."""

from collections.abc import Sequence

from pydantic import ValidationError


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write "1 answer" or "1,500 answers"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str]) -> str:
    """Write "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def name_rows(keys: Sequence[Sequence[object]], most: int = 5) -> str:
    """Name the first few of these rows, and count the rest."""
    named = ", ".join("/".join(map(str, key)) for key in keys[:most])
    return named + (f" and {len(keys) - most:,} more" if keys[most:] else "")


def first_mistake(error: ValidationError) -> str:
    """Put a validation error in one line."""
    mistake = error.errors()[0]
    return ": ".join([*map(str, mistake["loc"]), mistake["msg"].removeprefix("Value error, ")])
