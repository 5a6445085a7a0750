"""What a method made of an archive: the tables and network that every view shows."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logit

from torhid import html_view
from torhid.archive import Archive
from torhid.archive.archive import to_pandas
from torhid.copies import first_copies, first_of_each
from torhid.errors import TorhidError
from torhid.methods.contract import SATURATED, Finding, Request, Scores
from torhid.methods.search import plain_search
from torhid.methods.settings import Settings
from torhid.query import NOTHING, And, Not, Or, Term, plain_terms
from torhid.tokens import Mask, Rows
from torhid.topic import tally
from torhid.topic.clusters import wordings_of
from torhid.topic.groups import Group, find_groups
from torhid.topic.model import Model
from torhid.topic.written import as_written, forms_in

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from torhid.topic.boolean import TopicQuery


@dataclass(frozen=True, eq=False, repr=False)
class FittedTopic(ABC):
    """A topic's hashtags, keywords, network and posts. `torhid.Topic` adds refining and saving.

    Attributes
    ----------
    method : str
        The method that was asked for. With too few seed posts for it, the model is the seed's alone.
    archive : Archive
        The posts that were judged.
    scores, kept, seeded : ndarray
        For each row of the archive: its score, whether it is kept and whether it matches the seed.
    notices : tuple of str
        What a user should know before trusting the result.
    source : mapping, optional
        The live source that was searched, without its keys.
    """

    method: str
    archive: Archive
    model: Model
    settings: Settings
    finding: Finding
    scores: Scores
    seeded: Mask
    notices: tuple[str, ...]
    source: Mapping[str, Any] | None
    #: The groups of the topics that this was refined from, whose names stay good.
    earlier_groups: Mapping[str, Group]
    #: Groups to show in place of those that would be found.
    given_groups: Sequence[Group] | None
    #: Whether the model is one that an earlier form of the method saved, and that no fit gives any more.
    is_restored: bool

    @property
    def request(self) -> Request:
        return self.model.request

    @property
    def cutoff(self) -> float:
        return self.model.cutoff

    @cached_property
    def kept(self) -> Mask:
        return self.model.keeps(self.scores)

    def __len__(self) -> int:
        return int(self.kept.sum())

    @property
    def is_estimated(self) -> bool:
        """Whether the terms are ranked by an estimate of their specificity, for want of other posts."""
        return "specificity" in self.finding.hashtags.columns

    @property
    def is_saturated(self) -> bool:
        """Whether the archive seems to have been collected by the seed."""
        return self.is_estimated or bool(self.seeded.mean() > SATURATED)

    @abstractmethod
    def refit(self, request: Request) -> Self:
        """Fit the same method on the same posts for another request."""

    @cached_property
    def seed(self) -> str:
        """The seed, with its words as its posts write them."""
        return str(as_written(self.request.seed, forms_in(self.archive, np.flatnonzero(self.seeded), 200)))

    @cached_property
    def search_posts(self) -> int:
        """How many posts a plain search for the seed's spellings finds: the baseline method `search`."""
        query = plain_search(self.archive, self.request.seed, self.finding.spellings)
        return self.archive.count(And.of([query, Not(self.request.exclude)]))

    @cached_property
    def grouping(self) -> Sequence[Group]:
        """The rows behind `groups`."""
        if self.given_groups is not None:
            return self.given_groups
        request, archive = self.request, self.archive
        free = ~self.seeded & ~archive.mask(Or.of([request.accept, request.exclude]))
        if subtopics := [each.wordings for each in request.groups.values() if each.with_seed]:
            free |= np.isin(wordings_of(archive, np.arange(len(archive))), np.concatenate(subtopics))
        if request.labels:
            free[list(archive.rows_of(request.labels).values())] = False
        return find_groups(archive, self.model, self.finding, self.scores, free)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The added posts and the nearest misses in about ten groups, the most worth asking about first.

        Each has its `group` name, its number of `posts`, whether it is `kept`, whether you `decided` that,
        the `seed_posts` that have the first word of its name, and `examples`. Decided groups come last.
        """
        groups = self.grouping
        with_word = self.archive.rows_matching([each.word or NOTHING for each in groups])
        typical = np.concatenate([np.empty(0, int), *(each.typical for each in groups)])
        texts = iter(self.archive.read(["text"], typical)["text"])
        rows = [
            (
                each.name,
                len(each.rows),
                each.kept,
                each.decided,
                int(self.seeded[holders].sum()),
                [next(texts) for _ in each.typical],
            )
            for each, holders in zip(groups, with_word, strict=True)
        ]
        columns = {
            "group": str,
            "posts": int,
            "kept": bool,
            "decided": bool,
            "seed_posts": int,
            "examples": list[str],
        }
        return to_pandas(pl.DataFrame(rows, columns, orient="row"))

    def group(self, name: str) -> Group:
        """Find a group of this topic, or of one that it was refined from."""
        if name not in self.request.groups and name in self._seen_groups():
            return self._seen_groups()[name]
        known = {each.name: each for each in self.grouping}
        if name not in known:
            names = "; ".join(each.name for each in self.grouping) or "none"
            raise TorhidError(f"The topic has no group {name!r}. Its groups are: {names}.")
        return known[name]

    def _seen_groups(self) -> dict[str, Group]:
        """Return the groups that a person may have seen so far. A name means the latest group to have it."""
        return {**self.earlier_groups, **{each.name: each for each in vars(self).get("grouping", ())}}

    def group_posts(self, group: str) -> pd.DataFrame:
        """Return the posts of one of the `groups`, shuffled, so that the first few are a fair sample."""
        return self.judged(self.archive.shuffled(self.group(group).rows, self.request.random_state))

    @cached_property
    def hashtags(self) -> pd.DataFrame:
        """The topic's hashtags other than the seed, best first."""
        return self._for_users("hashtags", "hashtag")

    @cached_property
    def broader(self) -> pd.DataFrame:
        """Hashtags that go with the topic but cover more than it. They pull in no posts."""
        return self._for_users("broader", "hashtag")

    @cached_property
    def keywords(self) -> pd.DataFrame:
        """The topic's words and phrases, best first."""
        return self._for_users("keywords", "keyword")

    @cached_property
    def posts(self) -> pd.DataFrame:
        """The kept posts, best first, each with its `score` and `reason`."""
        return to_pandas(best_first(pl.concat(self.post_batches(), how="diagonal_relaxed")))

    def post_batches(self) -> Iterator[pl.DataFrame]:
        """Yield the kept posts part by part, for datasets that need not fit in memory."""
        shares = self.archive.split_rows(np.flatnonzero(self.kept)), self.archive.split(self.scores)
        return self.archive.map(self.model.table, *shares, title="Gathering posts")

    def judged(self, rows: Rows) -> pd.DataFrame:
        """Return these rows of the archive, in the order given, with their scores and reasons."""
        [part] = self.archive.take(rows).parts
        return to_pandas(self.model.table(part, np.arange(len(rows)), self.scores[rows]))

    def left_out(self, limit: int | None = 1_000) -> pd.DataFrame:
        """Return the posts that were not kept, those nearest the cut-off first."""
        rows = np.flatnonzero(~self.kept)
        return self.judged(self._best(rows, self.scores[rows], limit))

    def _best(self, rows: Rows, merit: NDArray[Any], limit: int | None) -> Rows:
        if limit is not None and 0 < limit < len(rows):
            contending = merit >= np.partition(merit, -limit)[-limit]
            rows, merit = rows[contending], merit[contending]
        return rows[np.lexsort((self.archive.hashes[rows], -merit))][:limit]

    def questions(self, count: int = 20) -> pd.DataFrame:
        """Return the posts whose labels would teach the method most. Pass the answers to `refine`.

        They are the nearest to the cut-off on either side, and no two are copies.
        """
        rows = np.flatnonzero((self.scores > 0) & (self.scores < 1))
        distance = np.abs(logit(self.scores[rows].astype(float)) - logit(min(self.cutoff, 1 - 1e-4)))
        nearest = np.sort(self._best(rows, -distance, 500 * count))
        # One viral post must not fill the list with its copies.
        order = np.lexsort((self.archive.hashes[nearest], distance[np.searchsorted(rows, nearest)]))
        drawn = nearest[order][first_of_each(wordings_of(self.archive, nearest)[order])][: 5 * count]
        return self.judged(drawn[first_copies(self.archive.tokens(drawn))[:count]])

    def query(self, max_length: int = 512) -> TopicQuery:
        """Return a Boolean query for another collector, with its precision and recall against this topic.

        For a file that was collected by the seed it is a wider one, which those posts cannot have `tested`.

        Examples
        --------
        >>> import torhid
        >>> found = torhid.expand("#preterm", torhid.sample()).query(max_length=120)
        >>> len(found.text) <= 120 and found.precision > 0.8
        True
        """
        from torhid.topic.boolean import compose, widen

        tables = [self._rankings["hashtags"], self._rankings["keywords"]]
        if self.is_estimated:
            return widen(self.archive, self.request, pl.concat(tables, how="diagonal"), max_length)
        listed = [name for table in tables for name in table["term"]]
        spelled = [each.form.text for each in self.finding.spellings or ()]
        return compose(self.archive, self.kept, self.request, [*spelled, *listed], max_length)

    @cached_property
    def network(self) -> nx.DiGraph[str]:
        """The seeds and the best terms. ``network.graph["weight_means"]`` says what an edge counts."""
        from torhid.topic import network

        facts, held = self._tallied
        if self.finding.network is not None:
            graph = self.finding.network.subgraph(facts["term"]).copy()
            graph.add_nodes_from(facts.filter(role="seed")["term"])
        else:
            rows = dict(held.group_by("term").agg(pl.col("row").sort()).iter_rows())
            shown = network.pictured(facts).iter_rows()
            holders = {term: np.array(rows.get(number, []), int) for number, term in shown}
            graph = network.cooccurrence(self.archive, holders)
        graph.graph["invented"] = self.archive.invented
        roles = pl.col("role").replace({"hashtags": "hashtag", "keywords": "keyword"})
        return network.annotate(graph, facts.with_columns(roles))

    @cached_property
    def _rankings(self) -> dict[str, pl.DataFrame]:
        request = self.request
        named = (*request.seed.terms(), *plain_terms(request.exclude), *request.reject.terms())
        listed = ~pl.col("term").is_in([form for term in named for form in (term.text, f"#{term.text}")])
        return {
            role: getattr(self.finding, role).filter(listed) for role in ("hashtags", "broader", "keywords")
        }

    @cached_property
    def _tallied(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        roles = dict.fromkeys(self.request.seed.terms(), "seed")
        for role, table in self._rankings.items():
            for name in table["term"]:
                roles.setdefault(Term.named(name), role)
        held, totals = tally.holders(self.archive, list(roles), self.kept)
        facts = tally.tally(self.archive, list(roles), held, totals, self.seeded)
        facts = facts.with_columns(role=pl.Series(list(roles.values()), dtype=pl.String))
        return facts, held.select("term", "row")

    def _for_users(self, role: str, name: str) -> pd.DataFrame:
        ranked, facts = self._rankings[role], self._tallied[0].drop("role")
        table = ranked.join(facts, on="term", how="left", maintain_order="left").drop("term")
        # So that code which reads these columns works on any method's table, and on an empty one.
        if name == "hashtag" and "relation" not in table.columns:
            table = table.with_columns(relation=pl.lit("broader" if role == "broader" else None, pl.String))
        table = table.with_columns(kept_share=(pl.col("kept_posts") / pl.col("posts")).round(3))
        table = table.rename({"shown": name})
        first = [name, "score", "posts", "new_posts", "kept_share"]
        return to_pandas(table.select(*first, pl.exclude(*first, "examples"), "examples"))

    def with_cutoff(self, cutoff: float) -> Self:
        """Keep the posts that score at least `cutoff`, without refitting."""
        model = replace(self.model, cutoff=checked_cutoff(cutoff))
        return replace(self, model=model, earlier_groups=self._seen_groups(), given_groups=None)

    def summary(self) -> str:
        """Say what was kept, beside what a plain search finds."""
        seeds = int((self.kept & self.seeded).sum())
        kind = "invented posts" if self.archive.invented else "posts"
        return (
            f"{self.seed} by {self.method}: kept {len(self):,} of {len(self.archive):,} {kind}, "
            f"{seeds:,} with the seed and {len(self) - seeds:,} without. "
            f"A plain search for its spellings finds {self.search_posts:,}."
        )

    def _term_lines(self) -> list[str]:
        shown = dict(self._tallied[0].select("term", "shown").iter_rows())
        tables = {role: table["term"].head(10) for role, table in self._rankings.items() if len(table)}
        lists = [
            f"{role.capitalize()}: {', '.join(map(shown.__getitem__, terms))}"
            for role, terms in tables.items()
        ]
        return [*lists, *(f"Note: {notice}" for notice in self.notices)]

    def __repr__(self) -> str:
        groups = [
            f"  {'in ' if each.kept else 'out'} {len(each.rows):>7,}  {each.name}"
            + " (your decision)" * each.decided
            for each in self.grouping
        ]
        heading = ["Groups of added posts and near misses, the most worth checking first:"] * bool(groups)
        return "\n".join([self.summary(), *heading, *groups, *self._term_lines()])

    def _repr_html_(self) -> str:
        shown = self.groups.assign(examples=[next(iter(each), "") for each in self.groups["examples"]])
        cells = "".join(
            "<tr>"
            + "".join(f'<td style="text-align:left">{html.escape(str(cell))}</td>' for cell in row)
            + "</tr>"
            for row in [list(shown.columns), *shown.to_numpy().tolist()]
        )
        table = f"<table>{cells}</table>" if len(shown) else ""
        return html_view.view(table, html_view.paragraphs(self._term_lines()), headline=self.summary())


def best_first(posts: pl.DataFrame) -> pl.DataFrame:
    """Put scored posts in the order in which users get them."""
    return posts.sort("score", "id", descending=[True, False])


def checked_cutoff(cutoff: float) -> float:
    """Refuse a cut-off that would keep excluded posts or drop the seed's."""
    if isinstance(cutoff, bool) or not isinstance(cutoff, int | float | np.floating) or not 0 < cutoff <= 1:
        raise TorhidError(f"The cut-off must be a number above 0 and at most 1, not {cutoff!r}.")
    return float(cutoff)
