"""A table as plain rows, the form in which it is stored and laid out."""

from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

Row = dict[str, Any]
Rows = list[Row]


def records(table: pd.DataFrame) -> Rows:
    """Return a table's rows."""
    return [{str(name): value for name, value in row.items()} for row in table.to_dict("records")]


def as_json(value: Any) -> Any:
    """Turn NumPy's types into Python's, and NaN, which JSON lacks, into None."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not isfinite(value) else value
