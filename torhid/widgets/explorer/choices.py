"""The posts that a user can choose to explore."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torhid import sources
from torhid.archive import Archive
from torhid.datasets import sample
from torhid.errors import TorhidError
from torhid.reading import read

_TITLES = {"sample": "The invented sample", "path": "A file or folder", "upload": "Upload a file"}


class PostChoices:
    """Reads what the form's choice of posts names: a `kind`, a `path` and the reader's `options`."""

    def __init__(self) -> None:
        self.held: dict[str, Archive] = {}
        self._last: tuple[object, Archive] | None = None

    def kinds(self) -> list[tuple[str, str]]:
        """List each kind with its title."""
        held = [(kind, f"The {len(posts):,} {kind} posts") for kind, posts in self.held.items()]
        live = [(name, f"Live: {name.capitalize()}") for name in sources.NAMES]
        return [*held, *_TITLES.items(), *live]

    def hold(self, kind: str, posts: Any) -> dict[str, Any]:
        """Offer posts that the form cannot name, and return the choice that gives them."""
        self.held[kind] = posts if isinstance(posts, Archive) else read(posts)
        return choice(kind)

    def read(self, chosen: Mapping[str, Any]) -> Archive:
        """Return the chosen posts. A file is read again only if it has changed."""
        kind, options = chosen["kind"], dict(chosen["options"])
        if kind == "upload":
            raise TorhidError("Choose a file to upload first.")
        if kind != "path":
            posts = self.held[kind] if kind in self.held else sample()
            return posts.between(options.get("since"), options.get("until"))
        # File managers copy a path with quotes around it.
        typed = chosen["path"].strip().strip("\"'")
        if not typed:
            raise TorhidError("Give the path of a file, a folder or an archive of posts.")
        for name in options.keys() & {"day_first", "year_first", "header"}:
            options[name] = options[name] == "true"
        path = Path(typed).expanduser()
        state = (typed, options, _stamps(path)) if path.exists() else None
        if state is None or self._last is None or self._last[0] != state:
            self._last = state, read(path, **options)
        return self._last[1]


def choice(kind: str, path: object = "") -> dict[str, Any]:
    """Name posts as the form does."""
    return {"kind": kind, "path": str(path), "options": {}}


def _stamps(path: Path) -> list[tuple[Path, int]]:
    return [(each, each.stat().st_mtime_ns) for each in (path, *path.glob("*"))]


def open_live(chosen: Mapping[str, Any], store: Path) -> Any:
    """Open the chosen service, which sends nothing. A run in the explorer always has a cap."""
    cap = chosen["cap"].replace(",", "").strip()
    if not cap.isdecimal():
        raise TorhidError("Say how many posts to read at most, as a whole number.")
    server = chosen["server"].strip() or None
    return sources.open_source(chosen["kind"], server, int(cap), store, prompt=False, **chosen["options"])
