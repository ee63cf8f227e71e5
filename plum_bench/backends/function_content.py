"""Describes what a user's function does, so that a resumed run can tell that it has changed."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any


def body_of(function: Any) -> Any:
    """Return the function that is called, behind any partial or object."""
    while isinstance(function, partial):
        function = function.func
    if not hasattr(function, "__qualname__"):
        function = type(function).__call__
    return function


def content_of(function: Any) -> list[object]:
    """Return its code and fixed arguments, and the texts and the user's helpers that it reads.

    Variables of other types are left out, since counters and logs change as it works.
    """
    module = getattr(inspect.unwrap(body_of(function)), "__module__", None)
    return list(_parts(function, module, set()))


def _parts(value: Any, module: str | None, seen: set[int]) -> Iterator[object]:
    if id(value) in seen:
        return
    seen.add(id(value))
    inner: list[Any] = [getattr(value, "__wrapped__", None)]
    if isinstance(value, partial):
        yield _plain([value.args, value.keywords])
        inner += [value.func, *value.args, *value.keywords.values()]
    elif isinstance(value, FunctionType):
        # A library's wrapper changes with the library, but what it wraps is the user's.
        if value.__globals__.get("__name__") == module:
            yield [_code(value.__code__), _plain([value.__defaults__, value.__kwdefaults__])]
            variables = _variables(value)
            yield _texts(variables)
            inner += variables.values()
    else:
        owner = value.__self__ if isinstance(value, MethodType) else value
        yield _texts(getattr(owner, "__dict__", {}))
        inner.append(value.__func__ if isinstance(value, MethodType) else body_of(value))
    for one in inner:
        if isinstance(one, FunctionType | partial) or (one is inner[0] and callable(one)):
            yield from _parts(one, module, seen)


def _variables(function: FunctionType) -> dict[str, Any]:
    code, scope = function.__code__, function.__globals__
    variables = {name: scope[name] for name in _names(code) if name in scope}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            variables[name] = cell.cell_contents
    return variables


def _names(code: CodeType) -> list[str]:
    nested = (one for one in code.co_consts if isinstance(one, CodeType))
    return [*code.co_names, *(name for one in nested for name in _names(one))]


def _texts(variables: dict[str, Any]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if isinstance(value, str)}


def _code(code: CodeType) -> list[object]:
    """Describe what code does, and not where it stands, which changes in a notebook."""
    return [code.co_code.hex(), code.co_names, _plain(code.co_consts)]


def _plain(value: object) -> object:
    """Describe a value in the same way in every process, so without addresses or a set's order."""
    if isinstance(value, CodeType):
        return _code(value)
    if isinstance(value, dict):
        return _plain(list(value.items()))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, set | frozenset):
        return sorted(str(_plain(one)) for one in value)
    return repr(value) if isinstance(value, str | bytes | int | float) else type(value).__name__
