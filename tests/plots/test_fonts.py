import warnings
from xml.etree import ElementTree

import matplotlib as mpl
import networkx as nx
import pytest
from fontTools.ttLib import TTFont
from matplotlib import font_manager
from matplotlib.figure import Figure

from torhid.plots import fonts, plot_cloud, plot_network
from torhid.plots.network import network_svg
from torhid.plots.style import render

LABELS = ["#洪水", "#बाढ़", "#홍수", "<river>"]


@pytest.fixture
def installed(monkeypatch):
    """The font files of a machine that has only matplotlib's own. A test may add to them."""
    files, manager = [], font_manager.fontManager
    own = [entry for entry in manager.ttflist if entry.fname.startswith(mpl.get_data_path())]
    monkeypatch.setattr(manager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: files)
    remembered = fonts._installed, fonts._family_with, fonts._say_that_a_font_is_missing
    for each in remembered:
        each.cache_clear()
    yield files
    for each in remembered:
        each.cache_clear()


@pytest.mark.slow
def test_scripts_without_a_font_give_one_sentence_and_no_warning(installed, caplog):
    with warnings.catch_warnings(action="error", category=UserWarning):
        figure = plot_network(nx.path_graph(LABELS), Figure().add_subplot()).figure
        figure.suptitle(LABELS[0], weight="bold", family=fonts.families_for(LABELS[0]))
        for kind in ("png", "pdf", "svg"):
            render(figure, kind)
    (sentence,) = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert sentence.startswith("No installed font")


def test_a_missing_weight_of_the_users_own_font_is_still_reported(installed, caplog):
    font_manager.findfont(font_manager.FontProperties(family=["cmr10"], weight="bold", size=7.77))
    assert "font weight" in caplog.text


def test_an_svg_leaves_such_labels_to_the_viewers_fonts(installed):
    def texts(labels):
        drawn = ElementTree.fromstring(network_svg(nx.path_graph(labels)))
        return {each.text for each in drawn.findall(".//{*}text")}

    assert set(LABELS) <= texts(LABELS)
    assert not texts(["#flood", "#наводнение"])


def test_a_cloud_leaves_out_only_the_words_that_cannot_be_written(installed):
    mixed, plain = (
        plot_cloud(counts, Figure().add_subplot()).images[0].get_array()
        for counts in ({"river": 3, "洪水": 5}, {"river": 3})
    )
    assert (mixed == plain).all()


def test_a_font_is_used_as_soon_as_it_is_installed(installed, tmp_path, caplog):
    font = TTFont(f"{mpl.get_data_path()}/fonts/ttf/cmr10.ttf")
    for table in font["cmap"].tables:
        if table.format == 4:
            table.cmap |= {ord("洪"): "A", ord("水"): "B"}
    for name in font["name"].names:
        name.string = "Flood"
    font.save(tmp_path / "flood.ttf")
    installed.append(str(tmp_path / "flood.ttf"))

    assert fonts.families_for("#洪水") == [fonts.HOUSE_FONT, "Flood"]
    assert "No installed font" not in caplog.text
    assert fonts.families_for("홍洪") == [fonts.HOUSE_FONT, "Flood", fonts.PLACEHOLDERS]
