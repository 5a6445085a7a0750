"""Finding the columns of one table, by their names and their cells, and saying so where that fails."""

import re
from collections.abc import Callable, Iterable, Mapping

import polars as pl

from torhid.errors import TorhidError
from torhid.readers import ids, likeness
from torhid.readers.guesses import Guesser
from torhid.readers.layouts import LESSER_TEXTS, OWN, PARENT_IDS, TEXT_GROUPS, USUAL, key, layout_of
from torhid.readers.options import MAX_COLUMNS, NoPostsError, Reading, flag

#: The column in which parsers give each row's line.
LINE = "\x00line"
#: The column in which a traced reading gives each row as it was written.
TRACE = "\x00trace"

_X_COLUMNS = re.compile("tweet|twitter|^idstr$|screenname|^rawcontent$")
_OTHER_COLUMNS = re.compile(
    "mastodon|toot|reblog|acct|tiktok|video|insta|caption|shortcode|facebook|weibo|discord|guild|channel|reddit"
)
_X_LINKS = r"https?://(?:t\.co|(?:www\.|mobile\.)?(?:twitter|x)\.com)/"


class Columns:
    """The parts that a table's columns play.

    `earlier` are those of the file's previous batch, which keep their parts. Without `guess_text`, only its
    name can make a column the text.

    Attributes
    ----------
    texts : list of str
        A row's text is in the first of these that it fills.
    named : dict
        The column of each other field that the table has.
    used_up : list of str
        The columns that need not be kept beside the fields. One that was found by its cells is kept.
    under : str, optional
        For comments with no id of their own, the column of the post that they stand under.
    hashtags : str, optional
        The column that lists each post's hashtags.
    """

    def __init__(
        self, table: pl.DataFrame, reading: Reading, earlier: "Columns | None" = None, guess_text: bool = True
    ) -> None:
        self._table, self._reading = table, reading
        if table.width > MAX_COLUMNS:
            raise TorhidError(f"{reading.name} has over {MAX_COLUMNS:,} columns, which is past the limit.")
        self._names: list[str] = [name for name in table.columns if name != LINE]
        self._guess: Guesser = Guesser(table, self._names)
        self.by_key = {key(name): name for name in reversed(self._names)}
        self.layout = layout_of(self.by_key)
        by_name = {role: self._chosen(role) or self._first(self.layout.names(role)) for role in USUAL}
        alike = earlier if earlier and earlier._names == self._names else None
        named_texts = self._named_texts()
        self._text_is_named: bool = bool(named_texts)
        self.texts: list[str] = named_texts or (alike.texts if alike else [])
        if not self.texts:
            self.texts = [
                self._guessed_text(by_name, guess_text and not (earlier and earlier._text_is_named))
            ]
        self.named: dict[str, str] = {role: n for role, n in by_name.items() if n and n not in self.texts}
        self._check_against_cells()
        if alike:
            self._keep_parts(alike)
        elif reading.doubtful and not earlier:
            self._check_holds_posts()
        if key(self.named.get("id", "")) in ("commentid", "replyid") and (parent := self._first(PARENT_IDS)):
            self.named["parent"] = parent
        self.under = None if "id" in self.named else self._first(PARENT_IDS)
        usual = [name for role, name in self.named.items() if name == by_name.get(role) and role != "title"]
        self.used_up = [self.texts[0], *usual]
        # The tools that we know copy their hashtags from the text.
        self.hashtags = None if self.layout.signature else self._guess.hashtags()

    def __str__(self) -> str:
        sources = {
            "text": [self.named.get("title"), *self.texts],
            "id": [self.named.get("id")],
            "time": [self.named.get(role) for role in ("time", "clock", "zone")],
            "author": [self.named.get("author")],
        }
        told = (
            f"{field} {' with '.join(repr(name[:40]) for name in names if name) or 'none'}"
            for field, names in sources.items()
        )
        return f"Columns taken: {', '.join(told)}."

    def _check_against_cells(self) -> None:
        guess, text, known_tool = self._guess, self.texts[0], bool(self.layout.signature)

        def settle(role: str, find: Callable[[str | None], str | None], trust_name: bool = False) -> None:
            if self._chosen(role) or (trust_name and (role in self.named or role in self.layout.columns)):
                return
            named = self.named.pop(role, None)
            # The column called "time" may hold the date or the time of day.
            guess.taken = {*self.texts, *(name for each, name in self.named.items() if each != "clock")}
            if self.layout is not OWN and (name := find(named)):
                self.named[role] = name

        settle("time", guess.time, known_tool)
        settle(
            "clock", lambda named: guess.clock(named, self.named.get("time")), "clock" in self.layout.columns
        )
        settle("zone", lambda named: guess.zone(named, self.named.get("time"), self.named.get("clock")))
        settle("id", lambda named: guess.id(named, text, self.named.get("author")), known_tool)
        settle("author", lambda _: guess.author(), trust_name=True)
        settle("title", lambda named: None if known_tool else guess.title(named, text))

    def _keep_parts(self, earlier: "Columns") -> None:
        """Give no column another part than it had in the batch before, unless it was or is empty."""
        for role in ("id", "time", "author"):
            before, now = earlier.named.get(role), self.named.get(role)
            if before and len(earlier._guess.cells(before)) and len(self._guess.cells(before)):
                self.named[role] = before
            elif not before and now and len(earlier._guess.cells(now)):
                del self.named[role]

    def _check_holds_posts(self) -> None:
        """Refuse what may be a codebook or a list: it has neither the names nor the texts of posts."""
        text, fields = self.texts[0], self.named.keys() & {"id", "time", "author"}
        if self._text_is_named and (key(text) not in LESSER_TEXTS or fields):
            return
        if not (self._guess.nameless and "time" in fields) and not likeness.are_posts(
            self._guess.cells(text)
        ):
            raise NoPostsError.aside(self._reading.name)

    def _all(self, keys: Iterable[str]) -> list[str]:
        present = (self.by_key[each] for each in keys if each in self.by_key)
        return [name for name in present if not self._table[name].dtype.is_nested()]

    def _first(self, keys: Iterable[str]) -> str | None:
        names = self._all(keys)
        return next((name for name in names if self._table[name].count()), next(iter(names), None))

    def _chosen(self, role: str) -> str | None:
        wanted: str | None = getattr(self._reading.options, f"{role}_column", None)
        if wanted is None or wanted in self._names:
            return wanted
        if self._guess.nameless and f"column_{wanted}" in self._names:
            return f"column_{wanted}"
        if key(str(wanted)) not in self.by_key:
            error = NoPostsError if role == "text" else TorhidError
            raise error(f"{self._reading.name} has no column {wanted!r}. It has {self._listed()}.")
        return self.by_key[key(str(wanted))]

    def _listed(self) -> str:
        return ", ".join(repr(name[:40]) for name in self._names[:20]) + (
            " and more" * (len(self._names) > 20)
        )

    def _named_texts(self) -> list[str]:
        if name := self._chosen("text"):
            return [name]
        if names := self._all(self.layout.names("text")):
            return names
        for groups in (TEXT_GROUPS, [(each,) for each in LESSER_TEXTS]):
            if found := list(filter(None, map(self._all, groups))):
                # Reddit's dumps mix comments, which have a body, with submissions.
                return list(dict.fromkeys([*self._unambiguous(found), *self._all(["selftext"])]))
        return []

    def _guessed_text(self, by_name: Mapping[str, str | None], allowed: bool) -> str:
        self._guess.taken = set(filter(None, by_name.values()))
        if allowed and (name := self._guess.text(by_name["title"])):
            return name
        raise NoPostsError(
            f"{self._reading.name} has no text column among {self._listed() or 'its columns'}. "
            f"Name it with {flag('text_column')}. If the file has no header, use {flag('header')}."
        )

    def _unambiguous(self, groups: list[list[str]]) -> list[str]:
        """Accept several likely columns only if no row has different texts in them."""
        if len(groups) == 1:
            return groups[0]
        worded = [
            names for names in groups if any(self._guess.holds(name, r"\p{L}") for name in names)
        ] or groups[:1]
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
        if self.layout.platform:
            return self.layout.platform
        identities = identities.gather_every(len(identities) // 1000 + 1)
        if any(map(_OTHER_COLUMNS.match, self.by_key)):
            return None
        linked = any(
            self._guess.holds(self.by_key.get(each), _X_LINKS) for each in ("url", "link", "permalink")
        )
        if linked or any(map(_X_COLUMNS.search, self.by_key)) or ids.look_like_x(identities):
            return "x"
        return None
