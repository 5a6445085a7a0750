"""`torhid follow`."""

import signal
from pathlib import Path
from typing import Any

import click

from torhid.cli._source import named_values, source_options


@click.command("follow")
@click.argument("seeds", metavar="SEED...", nargs=-1)
@click.option("--study", metavar="PATH", help="Follow a saved topic with its decisions, in place of a seed.")
@click.option("--posts", multiple=True, metavar="PATH", help="That topic's posts, if it cannot find them.")
@click.option("--method", default="auto", show_default=True, help="Or tweetretriever, as in the thesis.")
@source_options(stores=True)
@click.option(
    "--replay",
    multiple=True,
    metavar="PATH",
    help="Play these posts in place of a source, or name a corpus, such as 'sample'. Repeatable.",
)
@click.option(
    "--speed",
    type=click.FloatRange(0, min_open=True),
    help="Seconds replayed in a second. By default, as fast as possible.",
)
@click.option("--since", metavar="TIME", help="Where the replay begins. By default, where the seed does.")
@click.option("--until", metavar="TIME", help="Where the replay ends.")
@click.option("--exclude", multiple=True, metavar="QUERY", help="Leave these posts out. Repeatable.")
@click.option("--add", multiple=True, metavar="KEYWORD", help="Follow this keyword too. Repeatable.")
@click.option("--drop", multiple=True, metavar="KEYWORD", help="Never follow this keyword. Repeatable.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="Stop after this long.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting, such as refresh_minutes=20 or keywords=10. Repeatable.",
)
def command(
    seeds: tuple[str, ...],
    source: str | None,
    archive: Path,
    replay: tuple[str, ...],
    minutes: float | None,
    **options: Any,
) -> None:
    """Stream a topic into an archive, and keep its keywords up to date.

    Matching posts go to the archive, and the rest to its subfolder no-match. Every change of keywords is in
    follow-log.jsonl there. Stop with Ctrl-C; the same command goes on.
    """
    timing = {name: options[name] for name in ("speed", "since", "until") if options[name]}
    if bool(seeds) == bool(options["study"]):
        raise click.UsageError("Give either a seed, or --study for a saved topic.")
    if options["posts"] and seeds:
        raise click.UsageError("--posts is for --study. To play stored posts, use --replay.")
    if bool(source) == bool(replay):
        raise click.UsageError("Give either --source for a live service, or --replay for stored posts.")
    if source and timing:
        raise click.UsageError(
            f"--{next(iter(timing))} is for --replay. For a service's past, use torhid collect."
        )
    if replay and (options["server"] or options["max_posts"] or options["source_settings"]):
        raise click.UsageError(
            "--server, --max-posts and --source-setting are for --source, not for --replay."
        )

    import torhid
    from torhid.follow import Follower, Replay
    from torhid.notebook import is_corpus, open_posts
    from torhid.progress import bar

    names_corpus = len(replay) == 1 and is_corpus(replay[0]) and not Path(replay[0]).exists()
    followed = seeds or torhid.rerun(options["study"], options["posts"] or None, allow_changes=True)
    stream = source or Replay(open_posts(replay[0] if names_corpus else list(replay)), **timing)
    follower = Follower(
        followed,
        stream,
        archive,
        method=options["method"],
        exclude=options["exclude"],
        server=options["server"],
        max_posts=options["max_posts"],
        source_settings=named_values(options["source_settings"]),
        **named_values(options["settings"]),
    )
    for keyword in options["add"]:
        follower.add(keyword)
    for keyword in options["drop"]:
        follower.drop(keyword)
    click.echo(follower.source.estimate(), err=True)
    # A scheduler ends a job with SIGTERM, which must clear up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        total = stream.left if isinstance(stream, Replay) else 0
        with bar(None, "Following", total or None, "post") as shown:

            def show(changes: Any) -> None:
                for change in changes:
                    shown.write(str(change))
                done = total - stream.left if isinstance(stream, Replay) else follower.status.received
                shown.update(done - shown.n)

            follower.on_batch = show
            follower.run(minutes and minutes * 60)
    except KeyboardInterrupt:
        follower.stop()
    finally:
        click.echo(follower.source.spending(), err=True)
    status = follower.status
    click.echo(
        f"{archive} holds {status.matches:,} matching posts, and {status.no_matches:,} others in no-match."
    )
