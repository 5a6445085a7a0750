import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

from torhid.plots.style import STAMP, finish, save_figure


def chart():
    ax = Figure().add_subplot(yscale="log")
    ax.bar(["$5 or $\\broken{", "b"], [1, 1000])
    return finish(finish(ax, invented=True), invented=True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["svg", "png", "pdf"])
def test_a_figure_is_the_same_file_each_time(kind, tmp_path):
    before = mpl.rcParams.copy()
    first, second = (save_figure(chart().figure, tmp_path / f"{name}.{kind}") for name in "ab")
    assert first.read_bytes() == second.read_bytes()
    assert mpl.rcParams["text.parse_math"] == before["text.parse_math"]


def test_finishing_stamps_once_and_writes_powers_plainly():
    ax = chart()
    assert [text.get_text() for text in ax.figure.texts] == [STAMP]
    assert "1,000" in [label.get_text() for label in ax.get_yticklabels()]
