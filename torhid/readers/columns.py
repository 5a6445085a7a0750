"""Finding the columns of one table, and saying so where that is not possible."""

import re
from collections.abc import Iterable

import polars as pl

from torhid.errors import TorhidError
from torhid.readers import ids
from torhid.readers.layouts import LESSER_TEXTS, TEXT_GROUPS, USUAL, key, layout_of
from torhid.readers.options import MAX_COLUMNS, NoPostsError, Reading, flag

#: The column in which parsers give each row's line.
LINE = "\x00line"

_X_COLUMNS = re.compile("tweet|twitter|^idstr$|screenname|^rawcontent$")
_OTHER_COLUMNS = re.compile(
    "mastodon|toot|reblog|acct|tiktok|video|insta|caption|shortcode|facebook|weibo|discord|guild|channel|reddit"
)
_X_LINKS = r"https?://(?:t\.co|(?:www\.|mobile\.)?(?:twitter|x)\.com)/"


class Columns:
    """The parts that a table's columns play.

    Attributes
    ----------
    texts : list of str
        A row's text is in the first of these that it fills.
    named : dict
        The column of each other field that the table has.
    """

    def __init__(self, table: pl.DataFrame, reading: Reading) -> None:
        self._table, self._reading = table, reading
        if table.width > MAX_COLUMNS:
            raise TorhidError(f"{reading.name} has over {MAX_COLUMNS:,} columns, which is past the limit.")
        self._names = [name for name in table.columns if name != LINE]
        self.by_key = {key(name): name for name in reversed(self._names)}
        self.layout = layout_of(self.by_key)
        self.texts = self._text_columns()
        found = {role: self._chosen(role) or self._first(self.layout.names(role)) for role in USUAL}
        self.named = {role: name for role, name in found.items() if name and name not in self.texts}
        clock = self.named.pop("clock", None)
        if (
            clock
            and self._holds(clock, r"^\s*\d\d?:\d\d")
            and self._holds(self.named.get("time"), r"^[^:]*$")
        ):
            self.named["clock"] = clock

    def _first(self, keys: Iterable[str]) -> str | None:
        present = [self.by_key[each] for each in keys if each in self.by_key]
        scalar = [name for name in present if not self._table[name].dtype.is_nested()]
        return next((name for name in scalar if self._table[name].count()), next(iter(scalar), None))

    def _holds(self, name: str | None, pattern: str) -> bool:
        if name is None:
            return False
        cells = self._table[name].drop_nulls().head(100).cast(pl.String)
        return bool(cells.str.replace(" 00:00:00.*", "").str.contains(pattern).any())

    def _chosen(self, role: str) -> str | None:
        wanted: str | None = getattr(self._reading.options, f"{role}_column", None)
        if wanted is None or wanted in self._names:
            return wanted
        if key(str(wanted)) not in self.by_key:
            error = NoPostsError if role == "text" else TorhidError
            raise error(f"{self._reading.name} has no column {wanted!r}. It has {self._listed()}.")
        return self.by_key[key(str(wanted))]

    def _listed(self) -> str:
        return ", ".join(repr(name[:40]) for name in self._names[:20]) + (
            " and more" * (len(self._names) > 20)
        )

    def _text_columns(self) -> list[str]:
        if name := self._chosen("text") or self._first(self.layout.names("text")):
            return [name]
        for groups in (TEXT_GROUPS, [(each,) for each in LESSER_TEXTS]):
            found = [names for group in groups if (names := [n for k in group if (n := self._first([k]))])]
            if found:
                return self._unambiguous(found)
        raise NoPostsError(
            f"{self._reading.name} has no text column among {self._listed() or 'its columns'}. "
            f"Name it with {flag('text_column')}."
        )

    def _unambiguous(self, groups: list[list[str]]) -> list[str]:
        """Accept several likely columns only if no row has different texts in them."""
        worded = [names for names in groups if any(self._holds(name, r"\p{L}") for name in names)] or groups[
            :1
        ]
        texts = [pl.coalesce(pl.col(names).cast(pl.String)) for names in worded]
        for names, other in zip(worded[1:], texts[1:], strict=True):
            if self._table.select((pl.coalesce(texts) != other).any()).item():
                raise TorhidError(
                    f"{self._reading.name} has two likely text columns, {worded[0][0]!r} and {names[0]!r}. "
                    f"Choose one with {flag('text_column')}."
                )
        return [name for names in worded for name in names]

    def platform(self, identities: pl.Series) -> str | None:
        """Name the platform of a table that has no column for it, if it shows."""
        if stated := self._reading.options.platform or self.layout.platform:
            return stated
        identities = identities.gather_every(len(identities) // 1000 + 1)
        if identities.str.starts_with("at://").any():
            return "bluesky"
        if any(map(_OTHER_COLUMNS.match, self.by_key)):
            return None
        linked = any(self._holds(self.by_key.get(each), _X_LINKS) for each in ("url", "link", "permalink"))
        if linked or any(map(_X_COLUMNS.search, self.by_key)) or ids.look_like_x(identities):
            return "x"
        return None
