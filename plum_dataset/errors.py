"""What PLUM raises, and warns of, when the user can fix the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class PlumError(ValueError):
    """Its message names the cause and, where there is one, the fix."""


class CorpusWarning(UserWarning):
    """A corpus can be used, but is not the complete, paired grid that PLUM expects."""


def one_line(error: BaseException) -> str:
    """Put a library's message on one line."""
    return " ".join(str(error).split()) or type(error).__name__


@contextmanager
def loading_model(name: str) -> Iterator[None]:
    """Report any failure in the block as a failure to load the named model."""
    try:
        yield
    except PlumError:
        raise
    except Exception as error:
        raise PlumError(f"cannot load the model {name}: {one_line(error)}") from error
