"""Knowing a removed post from its copy where their ids do not settle it.

A row's number is also that of other files' rows. A spreadsheet or a float spoils a long id: a *rounded* one
is still near the true one, but a *ruined* one, such as 1.61235E+18, tells nothing, and the time has to serve.
A removed post leaves marks that name its text, its author and its place, and a copy asks for the marks that
it would have left.
"""

from itertools import product

import polars as pl

from torhid.archive.index import base_id
from torhid.archive.names import handle
from torhid.archive.sameness import is_universal
from torhid.readers.ids import DERIVED, x_time

#: Marks are left by a post with a long id for its spoilt copies, the other way round, and by a numbered row.
LONG, SPOILT, NUMBERED = "long", "spoilt", "numbered"

_ID, _TIME = pl.col("id"), pl.col("created_at")
_NUMBER = base_id(_ID).cast(pl.Int64, strict=False)
_IS_LONG = (_NUMBER >= 10**15).fill_null(False)
_IS_RUINED = _ID.str.starts_with(DERIVED) | (_IS_LONG & (_NUMBER % 10**6 == 0))
_IS_FLOAT = _NUMBER.cast(pl.Float64).cast(pl.Int64, strict=False).eq_missing(_NUMBER)
_IS_SPOILT = _IS_RUINED | (_IS_LONG & ((_NUMBER % 100 == 0) | _IS_FLOAT))
#: Which ids tell nothing of their post.
IS_NUMBERED = ~is_universal(_ID) & ~_ID.str.starts_with(DERIVED)
#: For a field that the removed post lacked, and for one that its copy lacks.
_UNKNOWN, _ANY = pl.lit("?"), pl.lit("*")
#: A shorter text, with no author and no place, would bar many other posts.
_TELLING_LETTERS = 32


def _near(step: int = 0) -> pl.Expr:
    return pl.when(_IS_LONG, ~_IS_RUINED).then((_NUMBER // 10**4 + step).cast(pl.String))


def _moment(step: int = 0) -> pl.Expr:
    """Give the day, and the minute of the quarter hour, which is the same in every zone. Midnight is none."""
    minutes = _TIME.dt.epoch("s") // 60
    is_known = (minutes % 1440 != 0) & ~(_IS_RUINED & _TIME.eq_missing(x_time(_ID)))
    return pl.when(is_known).then(pl.format("{}:{}", minutes // 1440 + step, minutes % 15))


def _marks(names: list[pl.Expr], places: list[pl.Expr]) -> list[pl.Expr]:
    return [pl.concat_str("text", *fields, separator=" ") for fields in product(names, places)]


def marks_left(kind: str) -> tuple[pl.Expr, list[pl.Expr]]:
    """Say which removed posts leave marks of this kind, and give the marks."""
    names, steps = [handle().fill_null(_UNKNOWN), _ANY], (-1, 0, 1)
    moments = [_moment(step).fill_null(_UNKNOWN) for step in steps]
    if kind == NUMBERED:
        return IS_NUMBERED, _marks(names, [*moments, _ANY])
    if kind == LONG:
        return _IS_LONG, _marks(names, [*map(_near, steps), *moments, _ANY])
    places = [pl.coalesce(_near(step), _moment(step), _UNKNOWN) for step in steps]
    is_known = pl.coalesce(handle(), _near(), _moment()).is_not_null()
    is_telling = is_known | (pl.col("text").str.len_chars() >= _TELLING_LETTERS)
    return _IS_SPOILT & is_telling, _marks(names, [*places, pl.when(_IS_RUINED).then(_ANY)])


def marks_asked(kind: str) -> tuple[pl.Expr, list[pl.Expr]]:
    """Say which posts may be copies of those that left marks of this kind, and give the marks to ask for."""
    names = [handle().fill_null(_ANY), _UNKNOWN]
    if kind == NUMBERED:
        return IS_NUMBERED, _marks(names, [_moment().fill_null(_ANY), _UNKNOWN])
    if kind == LONG:
        places = [pl.coalesce(_near(), _moment(), _ANY), pl.when(_IS_RUINED).then(_UNKNOWN)]
        return _IS_SPOILT, _marks(names, places)
    return _IS_LONG & is_universal(_ID), _marks(names, [_near(), _moment().fill_null(_ANY), _UNKNOWN])
