"""One run of an experiment: its grid, and where its figures and tables go."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import polars as pl
from PIL import Image

from torhid.atomic import replacing
from torhid.errors import TorhidError
from torhid.experiments.parameters import chosen, notebook_parameters
from torhid.experiments.record import write_record
from torhid.plots.style import COLOURS, MUTED, STAMP, finish, render, save_figure, use_house_style
from torhid.spreadsheet import write_csv
from torhid.study_folder import dated_folder, new_folder, study_folder

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

DECIMALS = 4
QUICK_LOOK = "A quick look, not the full grid"
_THESES = {"f": "Figueiredo (2018)", "v": "Van der Veen (2015)"}
_NUMBERED = re.compile(r"([fv])-((?:appendix-)?(?:figure|table)s?)-(\d+(?:\.\d+(?:-\d+\.\d+)?)?)(?![\w.])")


class Results:
    """Saves figures and tables so that the same results give the same bytes. It sets the house style.

    Parameters
    ----------
    out : path, optional
        The folder to write to or, if it is not empty, to make a folder in. By default each run gets a new
        one in the study's ``out/experiments``.
    invented : bool
        Whether to mark everything saved as coming from invented posts.
    full : bool
        Whether `grid` gives the full grid, or a quick look.

    Attributes
    ----------
    cache : Path
        The folder for fitted models and finished grid points.
    """

    def __init__(
        self, out: str | os.PathLike[str] | None = None, invented: bool = False, full: bool = True
    ) -> None:
        if not isinstance(full, bool):
            raise TorhidError(f"`full` must be True or False, not {full!r}.")
        root = study_folder() or Path.cwd()
        notebook = Path(os.environ.get("JPY_SESSION_NAME", "")).stem
        folder = new_folder(out) if out else dated_folder(root / "out" / "experiments", notebook)
        self.out = folder.absolute()
        self.cache = root / "experiments" / ".cache"
        self.invented, self.full = invented, full
        self._quick_look = self._recorded = False
        self._record()
        use_house_style()
        print(f"This run is saved in {self.out.relative_to(root) if root in self.out.parents else self.out}")

    def grid(self, given: Any, *, look: Any, full: Any) -> Any:
        """Return a parameter as the user gave it or, for None, the value of this run's grid.

        A mapping is laid over the grid's. In a quick look, any departure from `full` is marked on all that
        is saved afterwards.
        """
        value = chosen(given, full if self.full else look, look if full is None else full)
        usual = value | full if isinstance(full, Mapping) else full
        self._quick_look |= not self.full and (value != usual or value == look != full)
        return value

    def varies(self, settings: Mapping[str, Any], **parameters: str) -> None:
        """Refuse the settings that the notebook would override. Each is named with its own parameter."""
        for setting in parameters.keys() & settings.keys():
            advice = f" Set `{parameters[setting]}` instead." if parameters[setting] else ""
            raise TorhidError(f"This notebook varies {setting!r} itself, so `settings` cannot.{advice}")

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
        if self._quick_look:
            flat["quick_look"] = True
        mixed = {name: "string" for name, kind in flat.dtypes.items() if kind.kind == "O"}
        write_csv(pl.from_pandas(flat.astype(mixed)), self._path(name, "csv"))
        return rounded

    def save_figure(self, name: str, figure: Figure, table: pd.DataFrame, number: str = "") -> None:
        """Write ``NAME.png`` and ``NAME.svg``, and the table behind them as ``NAME.csv``.

        The figure is headed by its `number`, which a name such as ``f-figure-5.2`` gives by itself.
        """
        finish(figure.axes[0])
        # Above the figure's edge, where no layout has put anything.
        above: dict[str, Any] = {"y": 1.005, "va": "bottom", "size": 8}
        figure.text(0.005, s=number or thesis_number(name), color=MUTED, **above)
        stamps = [text for text in figure.texts if text.get_text() == STAMP]
        for text in stamps:
            text.remove()
        warnings = [QUICK_LOOK] * self._quick_look + [STAMP] * bool(self.invented or stamps)
        figure.text(0.995, s="\n".join(warnings), ha="right", color=COLOURS[5], **above)
        with mpl.rc_context({"savefig.bbox": "tight", "savefig.pad_inches": 0.05}):
            save_figure(figure, self._path(name, "svg"))
            drawn = Image.open(io.BytesIO(render(figure, "png"))).convert("RGB")
        # A palette makes the file a third of the size, and charts have few colours.
        with replacing(self._path(name, "png")) as file:
            drawn.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(file, "png")
        self.save_table(name, table)

    def _record(self) -> None:
        write_record(self.out, parameters=notebook_parameters())

    def _path(self, name: str, kind: str) -> Path:
        if not re.search(r"\w", name):
            raise TorhidError(f"A figure or table needs a name such as f-figure-5.8, not {name!r}.")
        if not self._recorded:
            # By now the grid has filled in the parameters that were None.
            self._record()
            self._recorded = True
        # Names may hold a user's seed, which is a query.
        safe = re.sub(r"[^\w.]+", "-", name).strip("-.")
        return self.out / f"{safe}.{kind}"


def thesis_number(name: str) -> str:
    """Spell out the thesis and the number in a figure's name, if it has them.

    >>> thesis_number("f-figure-5.2-flood"), thesis_number("lead")
    ('Figueiredo (2018), Figure 5.2', '')
    >>> thesis_number("v-tables-5.3-5.4"), thesis_number("v-appendix-table-1")
    ('Van der Veen (2015), Tables 5.3 to 5.4', 'Van der Veen (2015), Appendix Table 1')
    """
    if not (found := _NUMBERED.match(name)):
        return ""
    thesis, kind, number = found.groups()
    return f"{_THESES[thesis]}, {kind.replace('-', ' ').title()} {number.replace('-', ' to ')}"
