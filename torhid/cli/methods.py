"""``torhid methods``: every method's settings."""

import click


@click.command("methods")
@click.argument("names", nargs=-1, metavar="[METHOD]...")
def command(names: tuple[str, ...]) -> None:
    """List the methods and their settings.

    Change a setting with: torhid expand SEED --method METHOD --set NAME=VALUE
    """
    from dataclasses import fields

    from torhid import methods

    page = click.HelpFormatter(max_width=110)
    for name in names or methods.NAMES:
        rows = []
        for each in fields(methods.get(name).settings):
            default = each.default if isinstance(each.default, str) else str(each.default).lower()
            choices = ", ".join(each.metadata["choices"])
            rows.append(
                (f"{each.name}={default}", each.metadata["help"] + (f" [{choices}]" if choices else ""))
            )
        with page.section(name):
            page.write_dl(rows or [("(no settings)", "")], col_max=34)
    click.echo(page.getvalue().strip())
