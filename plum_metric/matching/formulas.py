"""Compares answers that are mathematical expressions, through math-verify."""

import logging
from math import prod

import regex

from plum_metric.matching import cues
from plum_metric.matching.sentences import BOXED

# What only a formula has: a LaTeX command, a power, or arithmetic on single letters and digits.
FORMULA = regex.compile(
    r"\\(?!text)[a-z]{2,}|\^|^[(\[][-\d., /]+[)\]]$"
    r"|^(?=.*[a-z])(?=.*[+=])(?!.*[a-z]{3})(?!.*\+$)[ -~]+$"
)
_IN_MATHS = regex.compile(r"\$\$?([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", regex.DOTALL)
# Evaluating a longer one, a tower or a large power could take for ever: those must match as text.
_LONGEST = 160
_COSTLY = regex.compile(
    r"\^[{(]?[^ ,=+-]*\^|\^[{(]?-?\d{3}|(?:\d{3}|[)}!])!|\\(?:sum|prod|int|d?binom|choose)|\*\*"
)
_BRACKETS_POWER = regex.compile(r"[)}\]]\^\s*[{(]?-?(\d*)")
_MOST_DEGREE = 12
_TERM = regex.compile(r"\\(?:sqrt|pi)|\^(?!\{?\\circ)(?<=[\d)]\^)")


def has_terms(formula: str | None) -> bool:
    """Say whether a formula has roots, powers or π, so that it must be worked out."""
    return bool(formula and "=" not in formula and _TERM.search(formula))


def final_formula(reply: str) -> str | None:
    """Return the last formula in a box, or else the one that is announced, or else the last."""
    if boxed := BOXED.findall(reply):
        return str(boxed[-1]).strip() or None
    announced = [*cues.LABELS.finditer(reply)] or [*cues.ANNOUNCES.finditer(reply)]
    line = reply[announced[-1].end() :].lstrip("*: \n").partition("\n")[0] if announced else ""
    formulas = ["".join(found) for found in _IN_MATHS.findall(line or reply)]
    if formulas:
        return formulas[0 if line else -1].strip()
    is_bare = len(reply.split()) <= 5
    return (line or (reply if is_bare else "")).strip("*. \n") or None


def are_equal(given: str, target: str) -> bool:
    """Say whether two formulas have the same value."""
    if "".join(given.split()) == "".join(target.strip("$").split()):
        return True
    if _is_costly(given) or _is_costly(target):
        return False
    from math_verify import parse, verify

    # Its time limits need the main thread, and would make a verdict depend on the machine.
    logging.getLogger("math_verify").setLevel(logging.ERROR)
    wanted, found = (parse(f"${one.strip('$')}$", parsing_timeout=None) for one in (target, given))
    return bool(verify(wanted, found, timeout_seconds=None))


def _is_costly(formula: str) -> bool:
    degree = prod(int(power[:3] or 1) for power in _BRACKETS_POWER.findall(formula))
    return len(formula) > _LONGEST or degree > _MOST_DEGREE or bool(_COSTLY.search(formula))
