"""What a user can say about a file that does not say it itself, and the limits on any file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from torhid.errors import TorhidError
from torhid.readers.account import Account, Rejected

#: Characters in one post's text, or in one cell of a CSV file. X allows 25,000.
MAX_TEXT = 131_072
#: Characters in one line or JSON record. A page of 500 tweets with all their fields has about 3 million.
MAX_RECORD = 64_000_000
#: Levels of nesting in a JSON record. X's web replies have about 30.
MAX_DEPTH = 100
MAX_COLUMNS = 2_000
#: Past `FREE_INFLATION` bytes, a file may unpack to this many times its size. Posts give 3 to 20.
MAX_INFLATION = 200
FREE_INFLATION = 32_000_000


@dataclass(frozen=True)
class Options:
    """The options of `torhid.read` that apply to each file."""

    text_column: str | None = None
    id_column: str | None = None
    time_column: str | None = None
    author_column: str | None = None
    day_first: bool | None = None
    timezone: str | None = None
    platform: str | None = None
    encoding: str | None = None
    header: bool | str | Sequence[str] | None = None
    year_first: bool | None = None

    @property
    def column_names(self) -> list[str]:
        """The names that `header` gives to the columns of a file that has none."""
        names = self.header.split(",") if isinstance(self.header, str) else self.header
        return [] if names is None or isinstance(names, bool) else list(names)

    def __post_init__(self) -> None:
        for name in ("day_first", "year_first"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise TorhidError(f"{name} must be True or False, not {value!r}.")
        if not isinstance(self.header, bool | str | list | tuple | None):
            raise TorhidError(f"header must be True, False or the columns' names, not {self.header!r}.")
        try:
            ZoneInfo(self.timezone or "UTC")
        except (KeyError, ValueError, OSError, TypeError):
            raise TorhidError(f"{self.timezone!r} is not a time zone. Name one like Europe/Lisbon.") from None
        try:
            codecs.encode("", self.encoding or "utf-8").decode(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise TorhidError(f"{self.encoding!r} is not an encoding. Name one like cp1251.") from None


@dataclass(frozen=True)
class Reading:
    """One file being read: its name in messages, the user's options, and the account to keep.

    A `doubtful` file, found among others, may be a note or a list, and has to show that it holds posts.
    With `traced`, each post of a table has its row, as it was written, in the column `TRACE`.
    """

    name: str
    options: Options = field(default_factory=Options)
    account: Account = field(default_factory=Account)
    doubtful: bool = False
    traced: bool = False

    def reject(self, line: int, reason: str) -> None:
        """Record a row that cannot be read."""
        self.account.rejected.append(Rejected(self.name, line, reason))


class NoPostsError(TorhidError):
    """A file is not a file of posts. Among other files in a folder, it is skipped with a notice."""

    @classmethod
    def aside(cls, name: str) -> "NoPostsError":
        """Make the error for a note, list or codebook that lies beside the posts."""
        return cls(f"{name} looks like notes or a list. If it holds posts, name it by itself.")


def flag(option: str) -> str:
    """Spell an option for both the command line and Python."""
    return f"--{option.replace('_', '-')} ({option}= in Python)"
