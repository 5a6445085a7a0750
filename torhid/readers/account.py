"""What became of every row that was read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

SHOWN_REJECTS = 3

_CHOICE = re.compile(r"\{([a-z ]*)\|([a-z ]*)\}")


class Rejected(NamedTuple):
    """A row that could not be read. In a table without lines, `line` is the row's number."""

    file: str
    line: int
    reason: str


@dataclass
class Account:
    """The rows read, by what became of them. A page of many posts counts as that many rows.

    Attributes
    ----------
    kept : int
        New posts.
    duplicates : int
        Posts that were there already.
    not_posts : int
        Rows with no text, deletion notices, empty pages and the like.
    removed : int
        Posts that were left out because they had been removed from the archive for good.
    rejected : list of Rejected
        Rows that could not be read.
    caveats : Counter of str
        Sentences about the posts, each with the number that stands for its ``{n}``.
    """

    kept: int = 0
    duplicates: int = 0
    not_posts: int = 0
    removed: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    caveats: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        """All rows."""
        return self.kept + self.duplicates + self.not_posts + self.removed + len(self.rejected)

    def note(self, caveat: str, count: float = 1) -> None:
        """Add `count` to the ``{n}`` of a caveat."""
        if count:
            self.caveats[caveat] += int(count)

    def include(self, other: Account) -> None:
        """Add another account to this one."""
        self.kept += other.kept
        self.duplicates += other.duplicates
        self.not_posts += other.not_posts
        self.removed += other.removed
        self.rejected += other.rejected
        self.caveats += other.caveats

    def __str__(self) -> str:
        removed = f", {self.removed:,} removed earlier" if self.removed else ""
        return (
            f"Read {self.read:,} row{'s' * (self.read != 1)}: {self.kept:,} kept, "
            f"{self.duplicates:,} duplicate, {self.not_posts:,} not a post, "
            f"{len(self.rejected):,} rejected{removed}."
        )

    def notices(self) -> list[str]:
        """Return the first rejected rows and the caveats, as sentences."""
        shown = [f"Rejected {file}, line {line}: {why}." for file, line, why in self.rejected[:SHOWN_REJECTS]]
        if (more := len(self.rejected) - SHOWN_REJECTS) > 0:
            shown[-1] += f" {more:,} more are listed by archive.account.rejected or torhid import --rejected."
        return [*shown, *sentences(self.caveats)]


def sentences(caveats: Mapping[str, int]) -> list[str]:
    """Put each caveat's number in its place, and choose between each ``{singular|plural}``."""
    return [
        _CHOICE.sub(r"\1" if count == 1 else r"\2", caveat).replace("{n}", f"{count:,}")
        for caveat, count in caveats.items()
    ]
