"""`torhid remove`."""

from pathlib import Path

import click

_LIST = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("remove")
@click.option("--archive", required=True, type=click.Path(path_type=Path), metavar="DIR")
@click.option("--id", "ids", multiple=True, metavar="ID", help="A post's id. May be repeated.")
@click.option(
    "--author", "authors", multiple=True, metavar="NAME", help="A handle or a DID. May be repeated."
)
@click.option("--ids-from", type=_LIST, help="A file with an id on each line.")
@click.option("--authors-from", type=_LIST, help="A file with an author on each line.")
def command(
    archive: Path,
    ids: tuple[str, ...],
    authors: tuple[str, ...],
    ids_from: Path | None,
    authors_from: Path | None,
) -> None:
    """Remove posts from an archive for good, by id or by author.

    They go from its caches too, and no later import or collection brings them back.
    """
    from torhid.archive.store import Store

    ids, authors = (*ids, *_lines(ids_from)), (*authors, *_lines(authors_from))
    if not (ids or authors):
        raise click.UsageError("Say what to remove, with --id, --author, --ids-from or --authors-from.")
    store = Store(archive)
    absent = [each for each, held in zip(ids, store.holds(ids), strict=True) if not held]
    removed = store.remove(ids, authors)
    click.echo(f"Removed {removed:,} posts. {archive} holds {len(store):,}.")
    if absent:
        click.echo(
            f"It did not have {len(absent):,} of the ids, such as {absent[0]}. They are barred all the same."
        )
    click.echo("Your original files, and results saved earlier, are unchanged.")


def _lines(path: Path | None) -> list[str]:
    from torhid.readers.streams import decode

    lines = decode(path.read_bytes()).splitlines() if path else []
    return [name for line in lines if (name := line.strip(" \t\"',;"))]
