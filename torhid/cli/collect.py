"""`torhid collect`."""

from typing import Any

import click

from torhid.cli._source import open_from_options, source_options


@click.command("collect")
@click.argument("seeds", metavar="SEED...", nargs=-1, required=True)
@source_options(required=True, stores=True)
@click.option(
    "--since", metavar="TIME", help="The earliest time, such as 2026-03-01. UTC unless it has a zone."
)
@click.option("--until", metavar="TIME", help="The time before which to stop.")
@click.option("--dry-run", is_flag=True, help="Show the estimate, and send nothing.")
def command(
    seeds: tuple[str, ...], since: str | None, until: str | None, dry_run: bool, **options: Any
) -> None:
    """Store a query's newest posts from X, Bluesky or Mastodon.

    Each page is stored as it comes. Run the same command again to go on after a stop, or to add newer posts.
    Keys are read from X_BEARER_TOKEN, BLUESKY_HANDLE with BLUESKY_APP_PASSWORD, or MASTODON_ACCESS_TOKEN with
    MASTODON_SERVER, and otherwise asked for.
    """
    from torhid.query import parse

    query = parse(seeds)
    service = open_from_options(**options)
    if dry_run:
        return
    try:
        added = service.collect(query, service.max_posts, since, until)
    except KeyboardInterrupt:
        click.echo("\nStopped. Every page so far is stored; run this again to go on.", err=True)
        raise click.exceptions.Exit(130) from None
    finally:
        for line in dict.fromkeys([*service.notices, *map(str, service.gaps), service.spending()]):
            click.echo(line, err=True)
    click.echo(f"Stored {added:,} new posts. {options['archive']} holds {len(service.holdings.archive()):,}.")
