import itertools
import os
import random
import subprocess
import sys
import warnings

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from torhid.plots.network import network_svg, plot_network
from torhid.plots.sketch import WIDTH, sketch
from torhid.plots.style import STAMP, render


def network(count, seed=0, longest=18, density=0.15):
    draw = random.Random(seed)
    graph = nx.DiGraph(weight_means="shared posts")
    for number in range(count):
        name = "#" + "".join(draw.choices("WMabcil", k=draw.randint(1, longest))) + str(number)
        role = "seed" if number == 0 else "broader" if number % 9 == 0 else "hashtag"
        posts = int(draw.paretovariate(0.7))
        graph.add_node(name, role=role, kept_posts=posts, new_posts=posts // 2, community=number % 10)
    pairs = [pair for pair in itertools.combinations(graph, 2) if draw.random() < density]
    graph.add_weighted_edges_from((*pair, draw.randint(1, 99)) for pair in pairs)
    return graph


def drawn(graph, inches=(7, 7)):
    figure = Figure(inches, dpi=150)
    ax = figure.add_subplot()
    assert plot_network(graph, ax) is ax
    FigureCanvasAgg(figure).draw()
    return ax


def words(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.slow
@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(2, 70), st.integers(0, 99), st.sampled_from([3, 18, 60]), st.sampled_from([4, 7, 12]))
def test_no_label_touches_another_or_a_disc_or_leaves_the_page(count, seed, longest, inches):
    graph = network(count, seed, longest, density=seed % 3 / 10)
    ax, nodes = drawn(graph, (inches, inches)), sketch(graph).nodes
    boxes = [text.get_window_extent().transformed(ax.transData.inverted()) for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(box.xmin >= -1 and box.xmax <= WIDTH + 1 for box in boxes)
    for (own, box), (number, node) in itertools.product(enumerate(boxes), enumerate(nodes)):
        gap = complex(
            max(box.xmin - node.x, 0, node.x - box.xmax), max(box.ymin - node.y, 0, node.y - box.ymax)
        )
        assert own == number or abs(gap) >= node.radius


def test_area_is_proportional_to_posts_and_the_key_says_so():
    graph = nx.DiGraph([("#a", "#b", {"weight": 40})], weight_means="posts with both")
    nx.set_node_attributes(graph, {"#a": 400, "#b": 100}, "kept_posts")
    large, small = sketch(graph).nodes
    assert large.radius == pytest.approx(2 * small.radius)
    assert {"Area: kept posts with the term", "Width: posts with both", "400", "40"} <= set(
        words(drawn(graph))
    )


def test_broader_tags_lie_apart_and_communities_share_a_colour():
    plan = sketch(network(40))
    assert all((node.y > plan.strip) == (node.role == "broader") for node in plan.nodes)
    colours = {
        (node.community, node.colour)
        for node in plan.nodes
        if node.role == "hashtag" and 0 < node.community < 8
    }
    assert len(colours) == len(dict(colours)) == len(set(dict(colours).values())) == 7


def test_a_tag_that_never_meets_the_seed_is_ringed_and_lies_by_its_companions():
    graph = nx.DiGraph([("#seed", "#near"), ("#seed", "#other"), ("#near", "#synonym")])
    for name, community, new in (("#near", 1, 5), ("#synonym", 1, 9), ("#other", 0, 5)):
        graph.add_node(name, role="hashtag", community=community, kept_posts=9, new_posts=new)
    graph.add_node("#seed", role="seed", community=0, kept_posts=20, new_posts=0)
    nodes = sketch(graph).nodes
    place = {node.term: complex(node.x, node.y) for node in nodes}
    assert [node.term for node in nodes if node.apart] == ["#synonym"]
    assert abs(place["#synonym"] - place["#near"]) < abs(place["#synonym"] - place["#other"])


@pytest.mark.slow
def test_a_large_network_keeps_its_seed_and_says_what_it_left_out():
    graph = network(300, density=0.01)
    shown = words(drawn(graph))
    assert next(iter(graph)) in shown
    assert "The 50 largest of 300 terms are shown." in shown


@pytest.mark.parametrize("graph", [nx.DiGraph(), nx.empty_graph(["#a"]), nx.DiGraph([("#a", "#a")])])
def test_the_smallest_graphs_are_drawn(graph):
    assert set(graph) <= set(words(drawn(graph)))


def test_labels_are_literal_and_in_any_script():
    names = ["$\\frac{$", "<b>&", "#洪水", "#बाढ़", "#فيضان", "#홍수"]
    with warnings.catch_warnings(action="error", category=UserWarning):
        ax = drawn(nx.path_graph(names))
        render(ax.figure, "png")
    assert set(names) <= set(words(ax))


def test_only_invented_networks_are_stamped():
    assert STAMP.encode() in network_svg(nx.DiGraph([("#a", "#b")], invented=True))
    assert STAMP.encode() not in network_svg(nx.DiGraph([("#a", "#b")], invented=False))


@pytest.mark.slow
def test_the_file_is_the_same_in_another_process_and_for_another_order(tmp_path):
    graph = network(30)
    backwards = nx.DiGraph(**graph.graph)
    backwards.add_nodes_from(reversed(list(graph.nodes(data=True))))
    backwards.add_edges_from(graph.edges(data=True))
    nx.write_gml(backwards, tmp_path / "network.gml")
    code = (
        "import sys, networkx; from torhid.plots.network import network_svg;"
        "sys.stdout.buffer.write(network_svg(networkx.read_gml('network.gml')))"
    )
    other = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert other == network_svg(graph)


def test_an_arrowhead_touches_the_term_that_an_edge_leads_to():
    graph = nx.DiGraph([("#river", "#flood")])
    nodes = {node.term: node for node in sketch(graph).nodes}
    plain, directed = (plot_network(graph, Figure().add_subplot(), directed=each) for each in (False, True))
    assert len(directed.collections) == len(plain.collections) + 1
    (head,) = directed.collections[-1].get_paths()
    (x, y), flood = head.vertices[0], nodes["#flood"]
    assert abs(complex(x - flood.x, y - flood.y)) == pytest.approx(flood.radius)
