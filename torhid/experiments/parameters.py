"""A notebook's parameters: which it has, and what a user may give for one."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

from torhid.errors import TorhidError


def listed(value: Any) -> list[Any]:
    """Make a list of a parameter, since ``papermill -p`` can give only one value.

    >>> listed("#flood"), listed([5, 10])
    (['#flood'], [5, 10])
    """
    return list(value) if isinstance(value, list | tuple | range) else [value]


def chosen(given: Any, default: Any, example: Any) -> Any:
    """Return `given`, which must be of the kind of `example`, or `default` for None.

    >>> chosen(5, [1], [1, 10]), chosen({"topics": 5}, {"topics": 8, "passes": 1}, {})
    ([5], {'topics': 5, 'passes': 1})
    """
    if given is None:
        return default
    value = listed(given) if isinstance(example, list) else given
    if not _is_like(value, example):
        raise TorhidError(f"The first cell has {given!r} where it needs something like {example!r}.")
    return {**default, **given} if isinstance(example, Mapping) else value


def _is_like(value: Any, example: Any) -> bool:
    if isinstance(example, list):
        items = listed(value)
        return not example or (bool(items) and all(any(_is_like(i, e) for e in example) for i in items))
    return all(isinstance(value, kind) for kind in (Real, str, Mapping) if isinstance(example, kind))


def notebook_parameters() -> dict[str, Any]:
    """Return the running notebook's parameters as they stand: the names in the cells that set `out`."""
    from IPython.core.getipython import get_ipython

    shell = get_ipython()
    space = shell.user_ns if shell else {}
    cells = map(_assigned, space.get("In", ()))
    names = [name for cell in cells if "out" in cell for name in cell]
    return {name: space[name] for name in names if name != "out" and name in space}


def _assigned(cell: str) -> list[str]:
    with suppress(SyntaxError):
        lines = [line for line in ast.parse(cell).body if isinstance(line, ast.Assign)]
        return [target.id for line in lines for target in line.targets if isinstance(target, ast.Name)]
    return []
