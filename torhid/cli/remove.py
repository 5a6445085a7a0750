"""`torhid remove`."""

from pathlib import Path

import click

_LIST = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("remove")
@click.option("--archive", required=True, type=click.Path(path_type=Path), metavar="DIR")
@click.option("--id", "ids", multiple=True, metavar="ID", help="A post's id. May be repeated.")
@click.option(
    "--author",
    "authors",
    multiple=True,
    metavar="NAME",
    help="A handle, an account's number, a DID or a link to a profile. May be repeated.",
)
@click.option("--ids-from", type=_LIST, help="A file with an id on each line, or a table with an id column.")
@click.option("--authors-from", type=_LIST, help="The same, for authors.")
@click.option(
    "--remember-absent",
    is_flag=True,
    help="Keep ids and authors that match nothing out of later imports. By default they are an error.",
)
def command(
    archive: Path,
    ids: tuple[str, ...],
    authors: tuple[str, ...],
    ids_from: Path | None,
    authors_from: Path | None,
    remember_absent: bool,
) -> None:
    """Remove posts from an archive for good, by id or by author.

    They go with their retweets from everything in its folder, and no later import or collection brings them
    back.
    """
    from torhid.archive.lists import authors_in, ids_in
    from torhid.archive.store import Store
    from torhid.archive.traces import foreign_files

    ids = (*ids, *(ids_in(ids_from) if ids_from else ()))
    authors = (*authors, *(authors_in(authors_from) if authors_from else ()))
    if not (ids or authors):
        raise click.UsageError("Say what to remove, with --id, --author, --ids-from or --authors-from.")
    store = Store(archive)
    removed = store.remove(ids, authors, remember_absent or None)
    click.echo(
        f"Removed {removed:,} post{'s' * (removed != 1)}, counting retweets and the archives inside it. "
        f"{archive} holds {len(store):,}."
    )
    click.echo("Your original files, and results saved earlier, are unchanged.")
    if others := [str(path.relative_to(store.folder)) for path in foreign_files(store.folder)]:
        click.echo(f"So are these, which lie in {archive} but are no part of it: {', '.join(others)}.")
