"""A table as plain rows, the form in which it is stored."""

from typing import Any

import pandas as pd

Rows = list[dict[str, Any]]


def records(table: pd.DataFrame) -> Rows:
    """Return a table's rows."""
    return [{str(name): value for name, value in row.items()} for row in table.to_dict("records")]
