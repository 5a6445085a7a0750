"""``torhid share``: what a paper may publish."""

import click


@click.command("share")
@click.argument("results", metavar="RESULTS")
@click.option("--out", default="shared", show_default=True, metavar="DIR", help="The folder for the files.")
@click.option("--labels", multiple=True, metavar="TASK", help="A labelling task to include; repeatable.")
@click.option(
    "--account-ids",
    is_flag=True,
    help="Publish ids that name their author (Bluesky, Mastodon), so that readers can look the posts up.",
)
def command(results: str, out: str, labels: tuple[str, ...], account_ids: bool) -> None:
    """Write what a paper may publish of saved results.

    RESULTS is a folder that torhid expand wrote. The files hold post ids, terms, labels and the study,
    with no text, authors, notes or annotators' names.
    """
    from torhid.export import share

    notices = share(results, out, labels, account_ids=account_ids)
    click.echo(f"Wrote post ids, terms{', labels' if labels else ''} and the study to {out}.")
    for notice in notices:
        click.echo(f"Note: {notice}")
