"""``torhid init``."""

from pathlib import Path

import click

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the files inside the package. In a checkout they are beside it.
_STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent
_IGNORED = """\
.ipynb_checkpoints/
/data/raw/
/data/labeled/**/.lock
/experiments/.cache/
/experiments/quick/
out/
explorations/
"""


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Start a study folder with the notebooks and experiment files.

    Files that are already there are left as they are.
    """
    for name in ("notebooks", "experiments", "data/raw", "data/labeled"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    found = [*_STARTER.glob("notebooks/*.ipynb"), *_STARTER.glob("experiments/[!.]*.*")]
    files = {source.relative_to(_STARTER): source.read_bytes() for source in found}
    files[Path(".gitignore")] = _IGNORED.encode()
    new = sum(_create(folder / name, content) for name, content in files.items())
    kept = f" Already there, and left alone: {len(files) - new}." if new < len(files) else ""
    click.echo(f"Files written to {folder}: {new}.{kept}")
    click.echo("In that folder, run `jupyter lab notebooks` or `torhid reproduce --list`.")


def _create(path: Path, content: bytes) -> bool:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
