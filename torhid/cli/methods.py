"""``torhid methods``: every method's settings."""

import click


@click.command("methods")
@click.argument("names", nargs=-1, metavar="[METHOD]...")
@click.option("--constants", is_flag=True, help="List the numbers inside each method instead.")
def command(names: tuple[str, ...], constants: bool) -> None:
    """List the methods and their settings.

    Change a setting or a constant with: torhid expand SEED --method METHOD --set NAME=VALUE
    """
    from dataclasses import fields

    from torhid import methods

    page = click.HelpFormatter(max_width=110)
    for name in names or methods.NAMES:
        rows, settings = [], methods.get(name).settings
        offered = settings.offered()
        for each in [each for each in fields(settings) if each not in offered] if constants else offered:
            default = each.default if isinstance(each.default, str) else str(each.default).lower()
            choices = ", ".join(each.metadata["choices"])
            rows.append(
                (f"{each.name}={default}", each.metadata["help"] + (f" [{choices}]" if choices else ""))
            )
        with page.section(name):
            page.write_dl(rows or [("(no constants)" if constants else "(no settings)", "")], col_max=34)
    click.echo(page.getvalue().strip())
