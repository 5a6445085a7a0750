"""`torhid reproduce`: rerun the theses' experiments."""

import click

from torhid.errors import TorhidError


@click.command("reproduce")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--quick", is_flag=True, help="Use invented posts and small grids; write to experiments/quick.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1), default=2, show_default=True, help="Notebooks at a time."
)
@click.option("--list", "listing", is_flag=True, help="Name the experiments and run none.")
@click.option("--replace", is_flag=True, help="Replace earlier results even if they had other parameters.")
def command(names: tuple[str, ...], quick: bool, jobs: int, listing: bool, replace: bool) -> None:
    """Rerun experiments, and write their figures and tables to experiments/results.

    NAME is a YAML file in experiments/, or a pattern such as 'v-*'. With none, all are run, which takes
    hours. A stopped run resumes from its cache. Results that were made with other parameters stay, and the
    new ones go to out/experiments.
    """
    from torhid.experiments.experiment_files import ExperimentFile, find_experiments
    from torhid.experiments.reproduce import reproduce
    from torhid.progress import bar
    from torhid.study_folder import study_folder

    root = study_folder()
    if root is None:
        raise TorhidError(
            "There are no experiments here. Go to a checkout, or make a study folder with torhid init."
        )
    files = find_experiments(root, names)
    if listing:
        width = max(len(file.stem) for file in files)
        click.echo("\n".join(f"{file.stem:{width}}  {ExperimentFile.read(file).title}" for file in files))
        return
    failed = []
    click.echo(f"Running {len(files)} experiment{'s' * (len(files) > 1)}{' on invented posts' * quick}.")
    with bar(None, "Reproducing", len(files), "experiment") as progress:
        runs = reproduce(files, quick, replace, jobs, lambda now: progress.set_postfix_str(", ".join(now)))
        for outcome in runs:
            if outcome.problem:
                failed.append(outcome.name)
                ending = f"FAILED. {outcome.problem}"
            elif outcome.folder:
                ending = f"done in {outcome.seconds:,.0f} s, see {outcome.folder.relative_to(root)}"
                if outcome.folder.name != outcome.name:
                    ending += (
                        f"\n  experiments/results/{outcome.name} was made with other parameters, and is "
                        "left as it is. To replace it, add --replace."
                    )
            else:
                ending = "left out, as it has no quick settings"
            with progress.external_write_mode():
                click.echo(f"{outcome.name}: {ending}", err=bool(outcome.problem))
            progress.update()
    if failed:
        raise TorhidError(f"{len(failed)} of {len(files)} experiments failed: {', '.join(sorted(failed))}.")
