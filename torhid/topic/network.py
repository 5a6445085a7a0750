"""The network of a topic's hashtags."""

import networkx as nx
import polars as pl

#: Hashtags of each table that a network holds, besides the seeds.
MAX_HASHTAGS = 40
MAX_BROADER = 5
#: A topic with few hashtags shows its keywords too.
FEW_HASHTAGS = 5
MAX_KEYWORDS = 12


def cooccurrence(terms: list[str], held: pl.DataFrame) -> "nx.DiGraph[str]":
    """Link terms that share kept posts, from the better-ranked to the other.

    `held` has a row of `term` (its position in `terms`) and `row` for each kept post with a term.
    """
    pairs = held.join(held, on="row").filter(pl.col("term") < pl.col("term_right"))
    weights = pairs.group_by("term", "term_right").len().sort("term", "term_right")
    graph: nx.DiGraph[str] = nx.DiGraph(weight_means="kept posts with both terms")
    graph.add_nodes_from(terms)
    graph.add_weighted_edges_from(
        (terms[one], terms[other], posts) for one, other, posts in weights.iter_rows()
    )
    return graph


def annotate(graph: "nx.DiGraph[str]", facts: pl.DataFrame) -> "nx.DiGraph[str]":
    """Give each node its `label`, `role`, counts and `community`, numbered from the largest."""
    for fact in facts.filter(pl.col("term").is_in(list(graph))).iter_rows(named=True):
        counts = {name: fact[name] for name in ("posts", "kept_posts", "new_posts")}
        graph.add_node(fact["term"], label=fact["spelling"], role=fact["role"], **counts)
    # Numbered nodes keep the result apart from Python's hash seed. Seeds touch everything, and would
    # pull every hashtag into one community.
    names = [name for name, role in graph.nodes(data="role") if role != "seed"]
    number = {name: index for index, name in enumerate(names)}
    plain: nx.Graph[int] = nx.empty_graph(len(names))
    plain.add_weighted_edges_from(
        (number[one], number[other], weight)
        for one, other, weight in graph.edges(data="weight")
        if one != other and one in number and other in number
    )
    groups = nx.community.louvain_communities(plain, seed=0) if names else []
    linked = sorted(
        (group for group in groups if len(group) > 1), key=lambda group: (-len(group), min(group))
    )
    # Community 0 holds the seeds and the hashtags that are linked to nothing else.
    nx.set_node_attributes(graph, 0, "community")
    for community, group in enumerate(linked, 1):
        nx.set_node_attributes(graph, {names[member]: community for member in group}, "community")
    return graph
