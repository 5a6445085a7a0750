"""`torhid import`."""

from pathlib import Path
from typing import Any

import click

from torhid.cli._reading import reading_options


@click.command("import")
@click.argument("paths", nargs=-1, required=True)
@click.option(
    "--archive", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Made if missing."
)
@click.option(
    "--rejected",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the file, line and reason of every rejected row to this new CSV file.",
)
@reading_options
def command(paths: tuple[str, ...], archive: Path, rejected: Path | None, **options: Any) -> None:
    """Add files, folders or patterns of posts to an archive.

    Formats are recognised by their content. Each file is added whole or not at all, and a post is stored
    once, so an import can always be run again.
    """
    import polars as pl

    from torhid.archive.store import Store
    from torhid.errors import TorhidError
    from torhid.readers import Account, Rejected
    from torhid.reading import import_posts
    from torhid.spreadsheet import write_csv

    if rejected and (rejected.exists() or not rejected.parent.is_dir()):
        raise TorhidError(f"--rejected needs a new file in an existing folder, and {rejected} is not one.")
    stored = []

    def report(name: str, account: Account) -> None:
        if account.read:
            stored.append(name)
            click.echo(f"{name}: {account}")

    total = import_posts(paths, archive, report, **options)
    if len(stored) > 1:
        click.echo(f"In all: {total}")
    for notice in total.notices():
        click.echo(notice)
    if rejected:
        write_csv(pl.DataFrame(total.rejected, schema=Rejected._fields, orient="row"), rejected)
    held = len(Store(archive))
    click.echo(f"{archive} holds {held:,} post{'s' * (held != 1)}.")
