"""The network of Figueiredo 2018, Algorithm 4."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from torhid.archive import Archive
from torhid.query import Term, find_terms

Counts = NDArray[np.int64]


def count_in(posts: Archive, terms: Sequence[Term]) -> list[int]:
    """Count the posts that have each term: one row of the adjacency matrix."""
    return [len(rows) for rows in find_terms(terms, posts.tokens())]


def upper_triangle(adjacency: Counts) -> Counts:
    """Keep only the counts from a hashtag to those found after it, which removes every cycle."""
    return np.triu(adjacency)


def graph_of(terms: Sequence[Term], adjacency: Counts, weight_means: str) -> "nx.DiGraph[str]":
    """Turn the upper triangle of a matrix into a graph. Its diagonal gives no edges."""
    graph: nx.DiGraph[str] = nx.DiGraph(weight_means=weight_means)
    graph.add_nodes_from(term.text for term in terms)
    kept = upper_triangle(adjacency)
    graph.add_weighted_edges_from(
        (terms[one].text, terms[other].text, int(kept[one, other]))
        for one, other in np.argwhere(kept)
        if one != other
    )
    return graph
