"""The network of a topic's terms, in which copies, templates and pasted blocks of hashtags count once."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, triu

from torhid.archive import Archive
from torhid.query import Term
from torhid.repeats import families
from torhid.tokens import Mask, Rows

#: Hashtags of each table that a network holds, besides the seeds.
MAX_HASHTAGS = 40
MAX_BROADER = 5
#: Keywords fill a network up to this many terms.
FULL = 30

# Families of posts are found in a sample of this size.
_POSTS = 20_000


def pictured(facts: pl.DataFrame) -> pl.DataFrame:
    """Choose the terms of the network, with their numbers. Keywords take the room that hashtags leave."""
    term, role = pl.col("term"), pl.col("role")
    room = max(FULL - len(facts.filter(role="hashtags")), 0)
    limits = {"seed": len(facts), "hashtags": MAX_HASHTAGS, "broader": MAX_BROADER, "keywords": room}
    is_a_hashtag_too = ("#" + term).is_in(term.implode()) & (role == "keywords")
    has_room = pl.int_range(pl.len()).over(role) < role.replace_strict(limits)
    return facts.with_row_index().filter(~is_a_hashtag_too).filter(has_room).select("index", "term")


def cooccurrence(archive: Archive, holders: dict[str, Rows]) -> "nx.DiGraph[str]":
    """Link terms that share posts, from the earlier to the later. `holders` has each term's sorted rows."""
    every = np.unique(np.concatenate([np.empty(0, int), *holders.values()]))
    rows = archive.shuffled(every, limit=_POSTS)
    family = families(archive.tokens(rows), archive.read(["author"], rows)["author"])["family"].to_numpy()
    # A family is one post. A post without one stands for those that were not drawn, too.
    weight = np.where(np.bincount(family)[family] > 1, 1, len(every) / max(len(rows), 1))
    held = csr_array(
        np.array([np.isin(rows, own) for own in holders.values()]).reshape(len(holders), len(rows))
    )
    members = csr_array((np.ones(len(rows)), (np.arange(len(rows)), family)), (len(rows), len(rows)))
    by_family = (held.astype(float) @ members).sign()
    shared = by_family @ diags_array(weight) @ by_family.T
    graph: nx.DiGraph[str] = nx.DiGraph(weight_means="different posts with both terms")
    for (term, own), posts in zip(holders.items(), shared.diagonal(), strict=True):
        graph.add_node(term, distinct_posts=min(max(round(posts), 1), len(own)))
    pairs, terms = triu(shared, 1, "csr").sorted_indices().tocoo(), list(holders)
    graph.add_weighted_edges_from(
        (terms[one], terms[other], round(posts))
        for one, other, posts in zip(*pairs.coords, pairs.data, strict=True)
    )
    graph.graph["invented"] = archive.invented
    return graph


def of_parts(
    archive: Archive, seed: str, kept: Mask, parts: Sequence[tuple[str, Rows, list[str]]]
) -> "nx.DiGraph[str]":
    """Link a seed to its subtopics, and each to its terms. `parts` has each one's name, rows and terms."""
    holders: dict[str, Rows] = {seed: np.flatnonzero(kept)}
    community = {seed: 0}
    for number, (name, rows, terms) in enumerate(parts, 1):
        holders[name], community[name] = rows, number
        community |= {term: number for term in terms if term not in community}
    terms = [term for term in community if term not in holders]
    found = archive.rows_matching([Term.named(term.removeprefix("#")) for term in terms])
    graph = cooccurrence(
        archive, holders | {term: rows[kept[rows]] for term, rows in zip(terms, found, strict=True)}
    )
    graph.remove_edges_from((seed, term) for term in terms)
    roles = dict.fromkeys(holders, "subtopic") | {seed: "seed"}
    for name, number in community.items():
        role = roles.get(name) or ("hashtag" if name[0] == "#" else "keyword")
        graph.add_node(name, label=name, role=role, community=number)
    graph.graph["weight_means"] = "different posts in both"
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
