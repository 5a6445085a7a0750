"""Drawing a task's sample. Run again, each function gives the task that is already on disk."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.labels import posts
from torhid.labels.scheme import POSTS, TERMS, Scheme
from torhid.labels.task import Task
from torhid.labels.task_file import Place, check_size
from torhid.query import QueryLike, Term, parse


def draw_posts(
    task: Place,
    archive: Archive,
    about: str,
    size: int = 300,
    *,
    matching: QueryLike | None = None,
    scheme: Scheme = POSTS,
    random_state: int = 0,
) -> Task:
    """Draw a simple random sample of posts to label.

    Parameters
    ----------
    task : str or path
        A name under ``data/labeled/``, or a folder.
    about : str
        The topic in a few words. Annotators see it above every post.
    size : int
        Raise it later to add posts to the same task.
    matching : query, optional
        Draw only from the posts that match.
    """
    check_size(size)
    _check_unit(scheme, "post")
    rows = np.arange(len(archive)) if matching is None else np.flatnonzero(archive.mask(matching))
    if not len(rows):
        raise TorhidError(
            f"There are no posts to draw from{'' if matching is None else f': none has {matching}'}."
        )
    design = {"matching": None if matching is None else str(parse(matching)), "random_state": random_state}
    opened = Task.start(task, scheme, about, design)
    drawn = posts.as_rows(opened.rows(archive))
    posts.remember(opened, archive)
    if size > len(opened.sample):
        more = archive.shuffled(rows[~np.isin(rows, drawn)], random_state)[: size - len(opened.sample)]
        opened.add(*archive.read(["id", "text"], more))
    return opened


def draw_terms(
    task: Place, terms: Iterable[str], about: str, *, scheme: Scheme = TERMS, archive: Archive | None = None
) -> Task:
    """Make a task of hashtags and keywords, such as those of several methods together.

    Terms are stored as a topic lists them: ``#flood``, ``river`` or ``bow river``. Repeats count once, and
    terms that the task does not have yet are added to it. ``torhid app`` shows examples from `archive`.
    """
    _check_unit(scheme, "term")
    names = pl.Series(sorted({term_of(name).text for name in ([terms] if isinstance(terms, str) else terms)}))
    check_size(len(names))
    opened = Task.start(task, scheme, about, {})
    opened.add(names, names)
    if archive is not None:
        posts.remember(opened, archive)
    return opened


def name_for(archive: Archive, about: str, kind: str) -> str:
    """Name a task after its posts and its topic, so that other posts or another topic make another task.

    >>> import torhid
    >>> name_for(torhid.sample(), "#Preterm", "audit")
    'sample-preterm-audit'
    """
    source = Path(archive.origins[0]).stem if archive.origins else "sample" if archive.invented else ""
    words = re.findall(r"[^\W_]+", f"{source[:40]} {str(about)[:40]} {kind}".lower())
    return "-".join(words)


def term_of(name: str) -> Term:
    """Read one hashtag, word or phrase, with or without quotation marks."""
    term = parse('"{}"'.format(str(name).strip().strip('"')))
    if not isinstance(term, Term):
        raise TorhidError(f"{name!r} is not one hashtag, word or phrase.")
    return term


def _check_unit(scheme: Scheme, unit: str) -> None:
    if scheme.unit != unit:
        raise TorhidError(f"This scheme is for {scheme.unit}s. Make it with unit={unit!r}.")
