"""What PLUM raises, and warns of, when the user can fix the cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class PlumError(ValueError):
    """Its message names the cause and, where there is one, the fix."""


class Unreachable(PlumError):
    """A service failed or refused, which says nothing of the data that it holds."""


class CorpusWarning(UserWarning):
    """A corpus can be used, but is not the complete, paired grid that PLUM expects."""


def one_line(message: BaseException | str) -> str:
    """Put a message on one line, with nothing in it that a terminal would obey."""
    text = " ".join(_CONTROL.sub(" ", str(message)).split())
    return text or type(message).__name__


@contextmanager
def placed(place: object) -> Iterator[None]:
    """Start the message of any mistake in the block with the file or row that it is in."""
    try:
        yield
    except PlumError as fault:
        raise PlumError(f"{place}: {fault}") from None


@contextmanager
def loading_model(name: str) -> Iterator[None]:
    """Report any failure in the block as a failure to load the named model."""
    try:
        yield
    except PlumError:
        raise
    except Exception as error:
        raise PlumError(f"cannot load the model {name}: {one_line(error)}") from error
