"""`torhid app`: the explorer as a web page."""

import click


@click.command("app")
@click.argument("seed", required=False)
@click.option("--posts", metavar="PATH", multiple=True, help="A file, folder or archive to offer first.")
@click.option("--study", metavar="PATH", help="A study.json to continue from.")
@click.option(
    "--folder",
    metavar="DIR",
    default="explorations",
    show_default=True,
    help="Where decisions, uploads and collected posts are kept.",
)
@click.option(
    "--port", type=click.IntRange(1, 65535), default=8866, show_default=True, help="The first port to try."
)
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its address.")
def command(
    seed: str | None, posts: tuple[str, ...], study: str | None, folder: str, port: int, browser: bool
) -> None:
    """Explore seeds in a web page, which only this machine can open.

    SEED, if given, is explored at once.
    """
    from torhid.widgets.explorer.app import serve

    def announce(address: str) -> None:
        click.echo(f"The explorer is at {address}\nKeep that address to yourself. Press Ctrl+C to stop.")

    given = posts[0] if len(posts) == 1 else list(posts) or None
    serve({"posts": given, "seed": seed, "study": study, "folder": folder}, port, browser, announce)
