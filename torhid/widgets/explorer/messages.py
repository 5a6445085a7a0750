"""Errors and notices in the page's own words."""

import re
import sys
import traceback
from typing import Any

from torhid.errors import TorhidError
from torhid.widgets.explorer.forms import READING

_BOXES = {each["name"].replace("_", "-"): each["name"].replace("_", " ").capitalize() for each in READING}
_REWORDED: dict[str, Any] = {
    r" \([^()]* in Python\)| In a terminal, that is --set \S+": "",
    r"(,| or) --month-first": "",
    r"are listed by archive\.account\.rejected or torhid import --rejected": "were rejected",
    r"--year-first, ": "--year-first or ",
    r"--server\b": "the server's box",
    r"--max-posts\b": "the most posts to read",
    r"\(torhid collect\)": "(choose a live source under Posts)",
    r"\b([Ss]et) ([a-z_]+)=(\w+)": lambda found: (
        f"{found[1]} “{found[2].replace('_', ' ').capitalize()}” under Advanced to {found[3]}"
    ),
    rf"(?<!\S)--({'|'.join(_BOXES)})\b": lambda found: f"the box “{_BOXES[found[1]]}” under Advanced",
}


def for_the_page(message: str) -> str:
    """Name the page's own boxes where a message names options of the command line or of Python.

    >>> for_the_page("Name it with --text-column (text_column= in Python).")
    'Name it with the box “Text column” under Advanced.'
    """
    for pattern, words in _REWORDED.items():
        message = re.sub(pattern, words, message)
    return message


def cause_of(error: BaseException) -> str:
    """Say why some work ended."""
    if isinstance(error, TorhidError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'A file could not be used'}: {error.strerror}."
    if isinstance(error, MemoryError | KeyboardInterrupt):
        return "Memory ran out." if isinstance(error, MemoryError) else "Stopped."
    # Its message is not ours and could hold a key, so it stays out of the page and the notebook.
    traceback.print_tb(error.__traceback__, file=sys.__stderr__)
    return f"torhid has a fault ({type(error).__name__}). The server's log says where."
