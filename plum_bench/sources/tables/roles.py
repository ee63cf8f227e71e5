"""Settles by their values which of two likely columns holds the tone, or the topic."""

from collections.abc import Sequence

from plum_bench.sources.tables.columns import Flags, candidates_for, find_columns, key
from plum_bench.sources.tables.formats.table import Table, as_text
from plum_bench.sources.tables.labels import is_numeral, level_of


def find_roles(
    table: Table, names: Sequence[str], flags: Flags, needs_text: bool
) -> dict[str, str]:
    """Return the column, among `names`, of each role that has one."""
    # A column of facts is no outcome, and one of marks that is called `facts` holds no facts.
    if "facts" not in flags:
        worded = (n for n in candidates_for("facts", table.columns) if has_sentences(table, n))
        flags = {**flags, "facts": next(worded, "")}
    flags = {role: name for role, name in flags.items() if role != "choices"}  # It may be several.
    names = [n for n in table.columns if n in names or key(n) == key(flags["facts"])]
    roles = find_columns(names, flags, needs_text)
    if "category" not in roles:
        return roles
    # Beside a column of tones, a `category` that is not plainly PLUM's is something else.
    if "category" not in flags and not has_plums_categories(table, roles["category"]):
        rest = [name for name in names if name != roles["category"]]
        other = find_columns(rest, flags, needs_text)
        roles = other if "category" in other else roles
    # An id of the row, such as lm-eval's, must not hide that of the question.
    if "number" in roles and "number" not in flags:
        free = [name for name in names if name == roles["number"] or name not in roles.values()]
        linking = (n for n in candidates_for("number", free) if _links(table, n, roles["category"]))
        roles["number"] = next(linking, roles["number"])
    return roles


def has_sentences(table: Table, column: str) -> bool:
    """Say whether a column holds any text of several words."""
    return any(len(as_text(row.get(column)).split()) > 2 for row in table.rows)


def has_plums_categories(table: Table, column: str) -> bool:
    """Say whether all of a column's labels plainly name PLUM's categories."""
    labels = {as_text(row.get(column)).strip() for row in table.rows} - {""}
    return all(level_of("category", label) and not is_numeral(label) for label in labels)


def _links(table: Table, column: str, tone_column: str) -> bool:
    """Say whether some value of a column is found under two tones."""
    tones: dict[str, str] = {}
    for row in table.rows:
        value, tone = as_text(row.get(column)), as_text(row.get(tone_column))
        if value and tone and tones.setdefault(value, tone) != tone:
            return True
    return False
