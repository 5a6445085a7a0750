"""``torhid init``."""

from pathlib import Path

import click


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Start a study folder with the notebooks and experiment files, or bring one up to date.

    Run it again after upgrading torhid. Files that you have edited are left as they are.
    """
    from torhid.experiments.starter import EARLIER, Fate, start_study

    fates = start_study(folder)
    names = {fate: [name for name in fates if fates[name] is fate] for fate in Fate}
    left = len(names[Fate.CURRENT] + names[Fate.OUTDATED])
    kept = f" Already there, and left alone: {left}." if left else ""
    click.echo(f"Files written to {folder}: {len(fates) - left}.{kept}")
    if refreshed := names[Fate.REFRESHED] + names[Fate.SET_ASIDE]:
        click.echo(f"Of those written, {len(refreshed)} replace older versions that you had not edited.")
    if names[Fate.SET_ASIDE]:
        click.echo(f"The old notebooks that show results are kept in {folder / 'notebooks' / EARLIER}.")
    if names[Fate.OUTDATED]:
        click.echo("These have newer versions, but you have edited them. To get one, rename yours and rerun:")
        click.echo("\n".join(f"  {name}" for name in names[Fate.OUTDATED]))
    click.echo("In that folder, run `jupyter lab` or `torhid reproduce --list`.")
