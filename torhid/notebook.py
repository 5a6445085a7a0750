"""How every notebook starts: in the study folder, with its posts, and with a place for its results."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torhid import datasets
from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.reading import read
from torhid.study_folder import new_folder as new_folder
from torhid.study_folder import study_folder

# It waits for JupyterLab's own scrolling to end.
_SCROLL = 'setTimeout(() => element.scrollIntoView({block: "center"}), 700)'


def begin() -> None:
    """Make paths start at the study folder, show tables' cells whole, and bring errors into view."""
    import pandas as pd
    from IPython.core.getipython import get_ipython

    os.chdir(study_folder() or Path.cwd())
    pd.set_option("display.max_colwidth", None)
    pd.set_option("display.max_columns", None)
    # MathJax would read the dollar signs in posts as formulas.
    pd.set_option("display.html.use_mathjax", False)
    # JupyterLab sets this name, and papermill does not.
    if (shell := get_ipython()) and "JPY_SESSION_NAME" in os.environ:
        shell.events.register("post_run_cell", _scroll_to_error)


def _scroll_to_error(result: Any) -> None:
    # Run All jumps to the last cell, and stays there when an earlier one fails.
    if result and not result.success:
        from IPython.display import display

        display({"application/javascript": _SCROLL}, raw=True)  # type: ignore[no-untyped-call]


def is_corpus(posts: object) -> bool:
    """Say whether a notebook's `posts` names one of `torhid.datasets`."""
    return isinstance(posts, str) and posts in datasets.NAMES


def open_posts(posts: Any, reading: Mapping[str, Any] | None = None) -> Archive:
    """Open a notebook's posts.

    Parameters
    ----------
    posts : anything that `torhid.read` takes, a corpus's name, or None for the invented sample
    reading : mapping, optional
        Options of `torhid.read`.

    Examples
    --------
    >>> len(open_posts(None, {"until": "2018-06-12"})) < len(open_posts("sample"))
    True
    """
    _, *options = inspect.signature(read).parameters
    if not isinstance(reading, Mapping | None):
        raise TorhidError(f'Write `reading` like {{"text_column": "body"}}, not {reading!r}.')
    if unknown := [name for name in reading or () if name not in options]:
        raise TorhidError(f"`reading` has no option {unknown[0]!r}. Its options are {', '.join(options)}.")
    if posts is None or is_corpus(posts):
        posts = datasets.load(posts or "sample").archive
    return posts if isinstance(posts, Archive) and not reading else read(posts, **(reading or {}))
