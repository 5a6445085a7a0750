"""The posts that a user can choose to explore."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from torhid import datasets, sources
from torhid.archive import Archive
from torhid.archive.manifest import MANIFEST, is_archive
from torhid.archive.store import Store
from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.notebook import is_corpus, open_posts
from torhid.progress import bar
from torhid.reading import read
from torhid.rerunning import inputs
from torhid.topic.study import load
from torhid.widgets.explorer.forms import WINDOW

_BOUNDS = [box["name"] for box in WINDOW]
_TITLES = {
    "sample": "The invented sample",
    "path": "A file or folder",
    "upload": "Upload a file",
    "corpus": "A public corpus",
}
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Choice:
    """Posts as the form names them. `options` are what its boxes hold: the window and how to read."""

    kind: str
    path: str = ""
    options: dict[str, str] = field(default_factory=dict)

    @classmethod
    def at(cls, path: Path | str, options: Mapping[str, str] | None = None) -> "Choice":
        """Name a file or folder by the shorter way to it."""
        with suppress(ValueError):
            path = Path(path).relative_to(Path.cwd())
        return cls("path", str(path), dict(options or {}))

    def within(self, whole: Archive) -> Archive:
        """Keep the posts of the time window."""
        window: dict[str, Any] = {name: self.options[name] for name in _BOUNDS if name in self.options}
        return read(whole, **window) if window else whole


class MissingPostsError(TorhidError):
    """A study's posts are not where it says."""


class PostChoices:
    """Reads what a `Choice` names. Collected posts and corpora are kept under `home`."""

    def __init__(self, home: Path) -> None:
        self._home = home
        #: What the form cannot name by one path: its title and its posts or files, by kind.
        self._held: dict[str, tuple[str, Any]] = {}
        self._last: tuple[object, Archive] | None = None

    def kinds(self) -> list[tuple[str, str]]:
        """List each kind with its title."""
        held = [(kind, title) for kind, (title, _) in self._held.items()]
        live = [(name, f"Live: {name.capitalize()}") for name in sources.NAMES]
        return [*held, *_TITLES.items(), *live]

    def given(self, posts: Any, reading: Mapping[str, Any] | None) -> Choice:
        """Offer the posts that the explorer was made with, and how to read them."""
        # This refuses a misspelt option, for which the form has no box.
        open_posts(Archive([]), reading)
        options = {name: _typed(value) for name, value in (reading or {}).items() if value is not None}
        if posts is None or is_corpus(posts):
            return (
                Choice("sample", "", options)
                if posts in (None, "sample")
                else Choice("corpus", posts, options)
            )
        if isinstance(posts, list | tuple) and all(isinstance(each, str | Path) for each in posts):
            return self._of_files(list(map(str, posts)), options)
        if isinstance(posts, str | PathLike):
            return Choice.at(fspath(posts), options)
        archive = open_posts(posts, reading)
        self._held["given"] = f"The {len(archive):,} given posts", archive
        return Choice("given")

    def _of_files(self, files: list[str], options: dict[str, str]) -> Choice:
        if len(files) == 1:
            return Choice.at(files[0], options)
        kind = "files " + "\n".join(files)
        self._held[kind] = f"{len(files):,} files: {', '.join(Path(each).name for each in files)[:40]}", files
        return Choice(kind, options=options)

    def of_study(self, study: Path, offered: Choice | None, moved_to: str | None) -> Choice:
        """Name a study's posts as the form would. They may have `moved_to` a path, or be those `offered`."""
        recorded = load(study)["input"]
        options = {name: _typed(value) for name, value in recorded["options"].items()}
        given = Choice("given", options={name: options[name] for name in _BOUNDS if name in options})
        if "given" in self._held and self._holds(given, recorded["digest"]):
            return given
        if recorded["files"]:
            with suppress(TorhidError):
                return self._of_files(inputs(study), options)
        elif recorded["invented"] and not recorded.get("source"):
            return Choice("sample", options=options)
        if moved_to is not None:
            return Choice("path", moved_to, options)
        if offered is not None:
            offered = replace(offered, options=options)
            # The file that the app was started with may have nothing to do with this study.
            if not recorded["files"] or self._holds(offered, recorded["digest"]):
                return offered
        names = ", ".join(file["path"] for file in recorded["files"][:3])
        where = f"{names} is no longer where it was" if names else "Its posts were in no file"
        raise MissingPostsError(f"This exploration cannot find its posts. {where}. Where are they now?")

    def _holds(self, choice: Choice, digest: str) -> bool:
        try:
            return choice.within(self.read(choice)).digest() == digest
        except TorhidError:
            return False

    def read(self, choice: Choice) -> Archive:
        """Return the chosen posts, whatever their times. Files are read again only if they have changed."""
        if choice.kind == "upload":
            raise TorhidError("Choose a file to upload first.")
        if choice.kind == "sample":
            return datasets.sample()
        # File managers copy a path with quotes around it.
        named = [choice.path.strip().strip("\"'")] if choice.kind == "path" else self._held[choice.kind][1]
        if isinstance(named, Archive):
            return named
        if not all(named):
            raise TorhidError("Give the path of a file, a folder or an archive of posts.")
        options: dict[str, Any] = {name: text for name, text in choice.options.items() if name not in _BOUNDS}
        for name in options.keys() & {"day_first", "year_first", "header"}:
            options[name] = _TRUTH.get(options[name].lower(), options[name])
        paths = [Path(each).expanduser() for each in named]
        state = (options, list(map(_stamps, paths))) if all(map(Path.exists, paths)) else None
        if state is None or self._last is None or self._last[0] != state:
            with bar(None, "Reading the posts"):
                self._last = state, read(paths, **options)
        return self._last[1]

    def corpus(self, choice: Choice) -> tuple[Choice, str]:
        """Fetch a public corpus into a file, which a study can name. Return it with its credit and terms."""
        with bar(None, f"Fetching {choice.path}, which is downloaded only once"):
            corpus = datasets.load(choice.path)
        file = self._home / "corpora" / f"{choice.path}.parquet"
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as draft:
            corpus.archive.to_polars().write_parquet(draft)
        return Choice.at(file, choice.options), repr(corpus)

    def open_live(self, choice: Choice, server: str, cap: int, name: str) -> Any:
        """Open the chosen service, which sends nothing. A run in the explorer always has a cap."""
        store = self._home / "collected" / f"{choice.kind}-{name}"
        options: dict[str, Any] = choice.options
        source = sources.open_source(choice.kind, server.strip() or None, cap, store, prompt=False, **options)
        source.patience.quiet = True
        return source

    def collected(self) -> list[dict[str, Any]]:
        """List the archives that have been collected into, each with its `name`, `path` and `posts`."""
        sizes = {folder: size_of(folder) for folder in sorted(self._home.glob("collected/*"))}
        return [
            {"name": folder.name, "path": Choice.at(folder).path, "posts": posts}
            for folder, posts in sizes.items()
            if posts
        ]


def size_of(folder: Path) -> int:
    """Count the posts in a folder, which has none unless it is an archive that can be read."""
    try:
        return len(Store(folder))
    except (TorhidError, OSError):
        return 0


def window_of(options: Mapping[str, Any]) -> list[str]:
    """Put an archive's time window into words.

    >>> window_of({"until": "2018-06-10T00:00:00+00:00"})
    ['until 2018-06-10']
    """
    return [f"{name} {_typed(options[name])}" for name in _BOUNDS if name in options]


def _typed(option: Any) -> str:
    """Write one of `torhid.read`'s options as its box takes it."""
    if isinstance(option, bool):
        return str(option).lower()
    return ",".join(option) if isinstance(option, list) else str(option).removesuffix("T00:00:00+00:00")


def _stamps(path: Path) -> list[tuple[Path, int]]:
    # An archive's manifest changes with its posts. Its other files change as they are used.
    files = [path / MANIFEST] if is_archive(path) else [path, *path.rglob("*")]
    return [(each, each.lstat().st_mtime_ns) for each in files]
