"""The options of every command that reads a live source."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from torhid.sources import NAMES, open_source

if TYPE_CHECKING:
    from torhid.sources.service import Service

# Parameters of the functions that settings are passed to.
_NO_SETTINGS = {
    "name",
    "seed",
    "source",
    "server",
    "max_posts",
    "archive",
    "prompt",
    "exclude",
    "source_settings",
}


def source_options(required: bool = False, stores: bool = False) -> Callable[[Any], Any]:
    """Add the parameters that `open_from_options` takes. A command that `stores` needs an archive."""
    options = [
        click.option(
            "--source",
            type=click.Choice(NAMES, case_sensitive=False),
            required=required,
            help="The live service to read.",
        ),
        click.option("--server", metavar="URL", help="The service's address. Mastodon needs one."),
        click.option(
            "--max-posts",
            type=click.IntRange(1),
            metavar="N",
            help="The most posts to read. X, which charges for each, needs it.",
        ),
        click.option(
            "--archive",
            type=click.Path(file_okay=False, path_type=Path),
            required=stores,
            help="The folder that stores the posts. What is in it is not fetched again.",
        ),
        click.option(
            "--source-setting",
            "source_settings",
            multiple=True,
            metavar="NAME=VALUE",
            help="A price, limit or time-out, such as full_archive=true or post_price=0.005. Repeatable.",
        ),
    ]

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def named_values(pairs: Iterable[str]) -> dict[str, Any]:
    """Read ``NAME=VALUE`` options."""
    values = {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in pairs)}
    for name in values.keys() & _NO_SETTINGS:
        raise click.UsageError(f"{name} is not a setting. See --help for the options.")
    return values


def open_from_options(
    source: str,
    server: str | None,
    max_posts: int | None,
    archive: Path | None,
    source_settings: Sequence[str],
) -> Service[Any]:
    """Open the source, and show what it can cost."""
    service = open_source(source, server, max_posts, archive, **named_values(source_settings))
    click.echo(service.estimate(), err=True)
    return service
