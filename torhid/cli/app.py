"""`torhid app`: the explorer and labelling as web pages."""

import click


@click.command("app")
@click.argument("seed", required=False)
@click.option("--posts", metavar="PATH", multiple=True, help="A file, folder or archive to offer first.")
@click.option("--study", metavar="PATH", help="A study.json to continue from.")
@click.option(
    "--label",
    metavar="[TASK]",
    is_flag=False,
    flag_value="",
    help="Open on this labelling task or audit, or on the list of all of them.",
)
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
    seed: str | None,
    posts: tuple[str, ...],
    study: str | None,
    label: str | None,
    folder: str,
    port: int,
    browser: bool,
) -> None:
    """Explore seeds, and label posts, in a web page which only this machine can open.

    SEED, if given, is explored at once.
    """
    from torhid.widgets.app.server import serve

    def announce(address: str) -> None:
        if label is None:
            click.echo(f"The explorer is at {address}\nLabelling is at {address}&label=")
        else:
            click.echo(f"Labelling is at {address}")
        click.echo("Whoever has the address can open your files. Press Ctrl+C to stop.")

    task = None
    if label:
        from torhid.labels import Task

        task = Task(label)
        label = task.name

    given = posts[0] if len(posts) == 1 else list(posts) or None
    explorer = {"posts": given, "seed": seed, "study": study, "folder": folder}
    options = {"explorer": explorer, "label": label, "tasks": [] if task is None else [str(task.folder)]}
    serve(options, port, browser, announce)
