"""Frozen, documented and checked settings, shared by Python, the command line and the widgets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from difflib import get_close_matches
from numbers import Real
from os import PathLike, fspath
from typing import Any, Self, get_args, get_type_hints

from torhid.errors import TorhidError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def setting(
    default: Any, help: str, *, low: float = -math.inf, high: float = math.inf, choices: Sequence[str] = ()
) -> Any:
    """Declare a setting, with the inclusive bounds or the choices that it must keep to."""
    return field(
        default=default, metadata={"help": help, "low": low, "high": high, "choices": tuple(choices)}
    )


def constant(default: float, help: str, *, low: float = 0, high: float = math.inf) -> Any:
    """Declare a number of the method itself. It is set and saved like a setting, but no form offers it."""
    declared = setting(default, help, low=low, high=high)
    return field(default=default, metadata={**declared.metadata, "constant": True})


@dataclass(frozen=True)
class Settings:
    """The base of each method's settings. Fields are `bool`, `int`, `float` or `str`, or one of them or None.

    Values may be given as text, as they come from a command line.
    """

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for each in fields(self):
            object.__setattr__(self, each.name, _checked(each, hints[each.name], getattr(self, each.name)))

    @classmethod
    def offered(cls) -> list[Field[Any]]:
        """List the settings that users choose, without the method's constants."""
        return [each for each in fields(cls) if not each.metadata.get("constant")]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Make settings from names that a user typed."""
        names = [each.name for each in fields(cls)]
        given = {name.replace("-", "_"): value for name, value in values.items()}
        for name in given:
            if name not in names:
                close = get_close_matches(name, names, 1)
                offered = ", ".join(each.name for each in cls.offered())
                advice = f"Did you mean {close[0]}?" if close else f"It has: {offered or 'none'}."
                raise TorhidError(f"This method has no setting {name!r}. {advice}")
        return cls(**given)


def _checked(declared: Field[Any], hint: Any, value: Any) -> Any:
    kind, *optional = get_args(hint) or (hint,)
    if optional and (value is None or str(value).lower() in ("", "none")):
        return None
    low, high, choices = (declared.metadata[key] for key in ("low", "high", "choices"))
    if kind is bool:
        if str(value).lower() in _TRUTH:
            return _TRUTH[str(value).lower()]
        wanted = "true or false"
    elif kind is str:
        if isinstance(value, str | PathLike) and (not choices or value in choices):
            return fspath(value)
        wanted = f"one of {', '.join(choices)}" if choices else "text"
    else:
        number = _number(value)
        if math.isfinite(number) and low <= number <= high and (kind is float or number.is_integer()):
            return kind(number)
        bounds = [
            f"{word} {bound:,}"
            for word, bound in (("at least", low), ("at most", high))
            if math.isfinite(bound)
        ]
        wanted = ", ".join(["a whole number" if kind is int else "a number", *bounds])
    raise TorhidError(f"The setting {declared.name} must be {wanted}, not {value!r}.")


def _number(value: Any) -> float:
    try:
        return float(value) if isinstance(value, Real | str) and not isinstance(value, bool) else math.nan
    except ValueError:
        return math.nan
