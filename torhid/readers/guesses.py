"""Finding by its cells a column whose name does not tell, and checking one whose name may mislead."""

import re
from collections.abc import Iterable

import polars as pl

from torhid.readers import ids, likeness
from torhid.readers.layouts import PARENT_IDS, USUAL, key, words

# What this reader, pandas and R call columns that have no name.
_NAMELESS = re.compile(r"(?:column_|V|X)?\d+")
_BARE_DATE = r"^(?:[^:]*[-/. 月][^:]*[-/. 日][^:]*|\d{5,8})(?: 00:00:00.*)?$"
_ZONE = r"^(?:[+-]\d\d:?(?:\d\d)?|[A-Z]{3,4}|[A-Z][a-z]+/\S+|.* (?:Standard|Daylight) Time)$"
_PERSONS_ID = re.compile("user|author|owner|sender|^uid$|^fromid$")
_FORUM_KEYS = ("subreddit", "numcomments", "commsnum", "upvoteratio")
_HASHTAGS = re.compile("(?:post|tweet|video|entities)?hashtags?(?:names?|list|used)?|话题")

# Words that show a column to be about something other than the post itself.
_OTHER_POST = words(
    "parent root thread conversation reply replied to quoted quote retweeted retweet referenced original "
    "mention mentions mentioned media photo place target"
)
_PERSON = words("user userid author owner account profile channel sender from usuario autor")
_ELSEWHERE = _OTHER_POST | _PERSON | words("page group")
_OTHER_TIME = words(
    "joined join birth birthday updated update edited edit modified last deleted until expires collected "
    "collection retrieved scraped crawled fetched downloaded imported added exported coded duration length"
)
_OTHER_TEXT = words(
    "bio description location name note notes label definition error detail reason source url query"
)
_TIME_WORDS = words("time timestamp date created creation published posted taken utc epoch unix ts")
_AUTHOR_WORDS = _PERSON | words(
    "name username nickname screen handle display meta unique id post comment tweet"
)
#: What scrapers put in the place of a comment's title.
NO_TITLE = "Comment"
_OWN_IDS = (*USUAL["id"], "cid", "pk", "uuid", "guid")


class Guesser:
    """Looks at a table's cells. A field's method is given the column that has its usual name, if any.

    Attributes
    ----------
    taken : set of str
        The columns that have a part already.
    nameless : bool
        Whether the columns are only numbered.
    """

    def __init__(self, table: pl.DataFrame, names: list[str]) -> None:
        self._table, self._names = table, names
        self._keys = set(map(key, names))
        self._samples: dict[str, pl.Series] = {}
        self.taken: set[str] = set()
        self.nameless = all(map(_NAMELESS.fullmatch, names))

    def cells(self, name: str) -> pl.Series:
        """Return a sample of a column's filled cells."""
        if name not in self._samples:
            self._samples[name] = likeness.sample(self._table[name])
        return self._samples[name]

    def holds(self, name: str | None, pattern: str) -> bool:
        """Say whether some cell matches."""
        return name is not None and bool(self.cells(name).str.contains(pattern).any())

    def _free(self, unless: set[str]) -> Iterable[str]:
        """Yield the filled columns that have no part yet, and none of these words in their names."""
        free = (name for name in self._names if name not in self.taken and unless.isdisjoint(words(name)))
        return (name for name in free if len(self.cells(name)))

    def text(self, title: str | None) -> str | None:
        """Find the one column that is far wordier than the others, if the table seems to hold posts."""
        dates = [name for name in self._names if likeness.are_times(self.cells(name))]
        names = {*self._free(_ELSEWHERE | _OTHER_TEXT), *filter(None, [title])}.difference(dates)
        ranked = sorted((likeness.wordiness(self.cells(name)), name) for name in names)
        (second, _), (best, name) = [(0.0, ""), (0.0, ""), *ranked][-2:]
        if best <= 2 * second:
            return None
        return (
            name if self.nameless or dates or name == title or likeness.are_posts(self.cells(name)) else None
        )

    def time(self, named: str | None) -> str | None:
        """Prefer a column with a time of day to one without, and one in UTC to a local one."""
        if self.holds(named, rf"{likeness.DATE}|\d{{5}}"):
            return named
        free = list(self._free(_ELSEWHERE | _OTHER_TIME))
        found = [n for n in free if likeness.are_times(self.cells(n), not _TIME_WORDS.isdisjoint(words(n)))]
        if self.nameless and not found:
            # A first column of such numbers is more likely to hold ids.
            found = [n for n in free if n != self._names[0] and likeness.are_times(self.cells(n), True)]
        ranks = {n: (likeness.share(self.cells(n), _BARE_DATE) < 0.5, "utc" in words(n)) for n in found}
        return max(found, key=ranks.__getitem__, default=named)

    def clock(self, named: str | None, time: str | None) -> str | None:
        """Find the time of day that goes with a column of bare dates."""
        if not self.holds(time, _BARE_DATE):
            return None
        if self.holds(named, r"^(?:1899\S+)?\s*\d\d?:\d\d"):
            return named
        return next(
            (n for n in self._free(_ELSEWHERE | _OTHER_TIME) if likeness.are_clocks(self.cells(n))), None
        )

    def zone(self, named: str | None, time: str | None, clock: str | None) -> str | None:
        """Take a column of zones for that of the times, unless it may be the one in authors' profiles."""
        if named is None or clock:
            return named
        zoneless = time and likeness.share(self.cells(time), r"[ T]\d\d?:[\d:.]+$") == 1
        return named if zoneless and likeness.share(self.cells(named), _ZONE) == 1 else None

    def id(self, named: str | None, text: str, author: str | None) -> str | None:
        """Find each row's own id, which is not that of the post it comments on."""
        if named and not self._is_shared(named, text, author):
            return named
        found = []
        if named:
            usual = [name for each in _OWN_IDS for name in self._names if key(name) == each]
            found += [n for n in usual if len(self.cells(n)) and not self._is_shared(n, text, author)]
        # Beside the id of a post that has several replies, a column about replies has their own ids.
        free = [n for n in self._free(_ELSEWHERE - {"reply"} if named else _ELSEWHERE) if n != named]
        long = [n for n in free if not _PERSONS_ID.search(key(n)) and likeness.are_ids(self.cells(n))]
        found += [name for name in long if not self._is_shared(name, text, author)]
        if self.nameless:
            found += [name for name in free if likeness.are_ids(self.cells(name), r"^\d{9,}$")]
            found += [
                name for name in free[:1] if name == self._names[0] and likeness.are_serial(self.cells(name))
            ]
        return next(iter(found), None if named and key(named) in PARENT_IDS else named)

    def _is_shared(self, name: str, text: str, author: str | None) -> bool:
        """Say whether an id often stands beside different posts. Copies of one post at least start alike."""
        rows = self._table.head(10_000)
        if rows[name].dtype in (pl.Null, pl.Object) or rows[name].n_unique() == rows.height:
            return False
        identity, opening = pl.col(name).cast(pl.String), pl.col(text).cast(pl.String).str.slice(0, 20)
        intact = ~identity.str.contains(rf"{ids.DAMAGED}|^\d{{15}}0+$") & ~identity.is_in(ids.MISSING)
        posts = rows.filter(intact, opening.is_not_null()).select(id=identity, opening=opening, by=author)
        return posts["id"].n_unique() < 0.98 * posts.n_unique()

    def author(self) -> str | None:
        """Find a column that is named after a person, holds handles or, having no name, single words."""
        for name in self._free(_OTHER_POST):
            cells = self.cells(name)
            if words(name) <= _AUTHOR_WORDS and not _PERSON.isdisjoint(words(name)):
                return name
            if likeness.share(cells, r"^@[\w.@-]+$") > 0.95:
                return name
            # Without an id or a time beside them, single words are more likely labels.
            may_be_names = (
                self.nameless and len(self.taken) > 1 and len(cells) > 1 and likeness.are_varied(cells)
            )
            if may_be_names and likeness.share(cells, r"^\d*[\p{L}_][\w.-]{2,}$") > 0.9:
                return name
        return None

    def title(self, named: str | None, text: str) -> str | None:
        """Take a title that is the post's own, as on Reddit, and not that of a page that it comments on."""
        if named is None or "selftext" in self._keys:
            return named
        is_alone = (self._table[text].cast(pl.String).fill_null("") == "") & self._table[named].is_not_null()
        is_forum = not self._keys.isdisjoint(_FORUM_KEYS) or key(text) == "body" or is_alone.any()
        titles = self.cells(named)
        return named if is_forum and likeness.are_varied(titles.filter(titles != NO_TITLE)) else None

    def hashtags(self) -> str | None:
        """Find the column that lists each post's hashtags. Plain "tags" may be a researcher's own codes."""
        for name in self._names:
            if _HASHTAGS.fullmatch(key(name)) or (key(name) == "tags" and self.holds(name, r"^\[|[#＃]")):
                return name
        return None
