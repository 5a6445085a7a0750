"""The options that settle what a file leaves open, for every command that reads posts."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = [
    click.option("--text-column", metavar="NAME", help="A table's text, where its name does not tell."),
    click.option("--id-column", metavar="NAME", help="A table's ids."),
    click.option("--time-column", metavar="NAME", help="A table's times."),
    click.option("--author-column", metavar="NAME", help="A table's authors."),
    click.option(
        "--header",
        metavar="NAMES",
        callback=lambda _context, _option, names: {"yes": True, "no": False}.get(names, names),
        help="The columns of a table that has no header, such as id,date,text. Or just yes or no.",
    ),
    click.option("--day-first/--month-first", default=None, help="How to read a date like 01/02/2026."),
    click.option("--year-first", is_flag=True, default=None, help="Read a date like 23-01-09 as in 2023."),
    click.option("--timezone", metavar="ZONE", help="The zone of times that have none.  [default: UTC]"),
    click.option("--platform", metavar="NAME", help="Where a table's posts are from, such as x."),
    click.option("--encoding", metavar="NAME", help="For files not in UTF-8, UTF-16 or Windows-1252."),
]


def reading_options(command: F) -> F:
    """Add the options, which arrive as keyword arguments for `torhid.read`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
