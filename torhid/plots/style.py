"""The house style, and files that are the same on every run."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, NullFormatter, StrMethodFormatter

from torhid.atomic import replacing
from torhid.plots.fonts import HOUSE_FONT, PLACEHOLDERS, families_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
INK = "#22262B"
MUTED = "#667079"
FAINT = "#E3E6E9"
STAMP = "Invented posts: evidence of nothing"

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.facecolor": "white",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": INK,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=[*COLOURS, INK]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "figure.dpi": 110,
    "figure.facecolor": "white",
    "figure.figsize": (7, 4),
    "font.family": [HOUSE_FONT],
    "font.size": 9,
    "grid.color": FAINT,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.fonttype": "path",
    "svg.hashsalt": "torhid",
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "timezone": "UTC",
    "xtick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.color": MUTED,
    "ytick.labelcolor": INK,
}
# Without these, each file would carry the time or matplotlib's version.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "png": dict.fromkeys(["Software"]),
    "pdf": dict.fromkeys(["Creator", "Producer", "CreationDate"]),
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw in the house style inside a ``with`` block."""
    # Not rc_context: it would also undo what a notebook sets up at its first figure, and hide all later ones.
    before = {name: mpl.rcParams[name] for name in STYLE}
    use_house_style()
    try:
        yield
    finally:
        mpl.rcParams.update(before)


def use_house_style() -> None:
    """Draw in the house style from now on, as a notebook does."""
    mpl.rcParams.update(STYLE)


def shortened(label: str, most: int) -> str:
    """Put a label on one line, of at most so many characters."""
    line = " ".join(label.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure of `size` inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    with house_style():
        return pyplot.subplots(figsize=size)[1]


def finish(ax: Axes, invented: bool = False) -> Axes:
    """End a plot: show its text as written, in fonts that have its script, and stamp it if invented."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    if invented and not any(text.get_text() == STAMP for text in figure.texts):
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        figure.text(0.995, 0.995, STAMP, ha="right", va="top", size=7.5, color=COLOURS[5], bbox=backing)
    _make_literal(figure)
    return ax


def _make_literal(figure: Figure) -> None:
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            # A logarithmic axis writes its powers as mathtext.
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
                axis.set_minor_formatter(NullFormatter())
            axis.get_majorticklabels()  # Tick labels have no text until they are asked for.
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        if not text.get_text().isascii():
            text.set_fontfamily(families_for(text.get_text()))


def render(figure: Figure, kind: str = "svg") -> bytes:
    """Return a figure as the bytes of an ``svg``, ``png`` or ``pdf`` file, the same on every run."""
    file = io.BytesIO()
    with house_style():
        _make_literal(figure)
        # An SVG can leave its text to the fonts of whoever opens it, which may have what ours lack.
        if any(PLACEHOLDERS in text.get_fontfamily() for text in figure.findobj(Text)):
            mpl.rcParams["svg.fonttype"] = "none"
        figure.savefig(file, format=kind, metadata=_METADATA.get(kind))
    return file.getvalue()


def svg_of(
    plot: Callable[[Axes], Axes], size: tuple[float, float], frame: tuple[float, float, float, float]
) -> bytes:
    """Render a plot quickly: without pyplot, and in a fixed `frame`, since a layout would draw it twice."""
    with house_style():
        figure = Figure(size, layout="none")  # type: ignore[arg-type]
        plot(figure.add_axes(frame))
    return render(figure)


def save_figure(figure: Figure, path: str | PathLike[str]) -> Path:
    """Write a figure in the format that the path's suffix names."""
    file = Path(path)
    with replacing(file) as draft:
        draft.write(render(figure, file.suffix.removeprefix(".").lower()))
    return file
