"""Where an experiment's figures and tables go."""

from __future__ import annotations

import io
import re
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from PIL import Image

from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.experiments.experiment_files import study_folder
from torhid.plots.style import finish, render, save_figure, use_house_style
from torhid.spreadsheet import write_csv

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

DECIMALS = 4


class Results:
    """Saves figures and tables so that the same results give the same bytes. It sets the house style.

    Parameters
    ----------
    out : path, optional
        The folder to write to. The default, ``out/experiments`` in the study folder, keeps a notebook
        that is run by hand from replacing published results.
    invented : bool
        Whether to mark everything saved as coming from invented posts.

    Attributes
    ----------
    cache : Path
        The folder for fitted models and finished grid points.
    """

    def __init__(self, out: str | PathLike[str] | None = None, invented: bool = False) -> None:
        root = study_folder() or Path.cwd()
        self.out = Path(out) if out else root / "out" / "experiments"
        self.cache = root / "experiments" / ".cache"
        self.invented = invented
        use_house_style()

    def save_table(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Write ``NAME.csv``, with the index if it is named, and return the table as rounded there."""
        rounded: pd.DataFrame = table.apply(
            lambda column: column.round(DECIMALS) if column.dtype.kind == "f" else column
        )
        flat = rounded.reset_index() if any(table.index.names) else rounded.copy()
        flat.columns = [
            " ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in flat.columns
        ]
        if self.invented:
            flat["invented"] = True
        mixed = {name: "string" for name, kind in flat.dtypes.items() if kind.kind == "O"}
        write_csv(pl.from_pandas(flat.astype(mixed)), self._path(name, "csv"))
        return rounded

    def save_figure(self, name: str, figure: Figure, table: pd.DataFrame) -> None:
        """Write ``NAME.png`` and ``NAME.svg``, and the table behind them as ``NAME.csv``."""
        finish(figure.axes[0], self.invented)
        save_figure(figure, self._path(name, "svg"))
        # A palette makes the file a third of the size, and charts have few colours.
        drawn = Image.open(io.BytesIO(render(figure, "png"))).convert("RGB")
        with replacing(self._path(name, "png")) as file:
            drawn.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(file, "png")
        self.save_table(name, table)

    def _path(self, name: str, kind: str) -> Path:
        if not re.search(r"\w", name):
            raise TorhidError(f"A figure or table needs a name such as f-figure-5.8, not {name!r}.")
        self.out.mkdir(parents=True, exist_ok=True)
        # Names may hold a user's seed, which is a query.
        safe = re.sub(r"[^\w.]+", "-", name).strip("-.")
        return self.out / f"{safe}.{kind}"
