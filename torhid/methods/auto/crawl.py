"""Spending a budget of posts on a source that can only be searched.

The seed's posts come first, and then a background of everyday posts. After that, rounds alternate
between learning from all that was seen and reading on where the last page had most posts on topic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from torhid.archive import Archive, Recording
from torhid.copies import first_copies
from torhid.methods.background import background_query
from torhid.methods.contract import Finding, Request, Scorer
from torhid.query import NOTHING, And, Not, Or, Query, Term, matched_tokens, plain_terms
from torhid.text import is_fragment
from torhid.tokens import Mask
from torhid.wording import function_words

#: Shares of the budget: for the seed's posts, the background, a term's first page, and a later one.
SEED, BACKGROUND, PROBE, PAGE = 0.4, 0.25, 0.01, 0.05
ROUNDS, TERMS_A_ROUND = 4, 6
#: A lead is given up once less of its last page than this is on topic.
LEAST_YIELD = 0.1
#: A term is worth a try if this share of the posts seen with it are kept, and this many.
LEAST_SHARE, LEAST_POSTS = 0.2, 2
_SMALLEST_PAGE, _FEWEST_SEED_POSTS = 10, 5
_TICK = timedelta(microseconds=1)


@dataclass
class _Lead:
    """A query that is read back in time from `until`, a page at a time."""

    query: Query
    since: datetime | None = None
    until: datetime | None = None
    term: Term | None = None
    page: Archive | None = None
    is_read: bool = False
    expected: float = 1.0


class _Crawl:
    def __init__(self, request: Request, source: Recording, budget: int) -> None:
        self.request, self.source = request, source
        self.budget = self.left = min(budget, source.meter.remaining)
        self.seed = Or.of([request.seed, request.accept])
        self.leads: list[_Lead] = []
        self.background = 0

    @property
    def is_spent(self) -> bool:
        return self.left <= 0 or self.source.meter.exhausted

    def read(self, lead: _Lead, share: float) -> Archive:
        size = min(max(round(share * self.budget), _SMALLEST_PAGE), self.left)
        page = Archive([]) if self.is_spent else self.source.search(lead.query, size, lead.since, lead.until)
        self.left -= len(page)
        times = _times(page)
        lead.page, lead.is_read = page, len(page) < size or len(times) < len(page) or not len(times)
        if not lead.is_read:
            # The last moment is asked for again, since more posts may share it.
            lead.until = times[0] + _TICK if times[0] < times[-1] else times[0]
            lead.is_read = lead.since is not None and lead.until <= lead.since
        return page

    def unread(self, wanted: Query) -> Query:
        """Leave out what other leads bring, so that no post is paid for twice."""
        others = [
            lead.term for lead in self.leads if lead.term and (lead.is_read or lead.expected >= LEAST_YIELD)
        ]
        barred = [*plain_terms(self.seed), *plain_terms(self.request.exclude), *others]
        return And.of([wanted, *map(Not, barred)])

    def judge(self, lead: _Lead, scorer: Scorer) -> None:
        if lead.page:
            lead.expected = float(_kept(lead.page, self.seed, scorer).mean())

    def new_terms(self, finding: Finding) -> list[Term]:
        """Take the best terms that are untried."""
        tried = [self.seed, *(lead.term for lead in self.leads if lead.term)]
        terms: list[Term] = []
        for name in best_terms(self.request, self.source.seen(), finding):
            if len(terms) < TERMS_A_ROUND and name not in matched_tokens(*tried, *terms):
                terms.append(Term.named(name))
        return terms

    def read_best(self, scorer: Scorer, down_to: float) -> None:
        while not self.is_spent and self.left > down_to:
            hopeful = [lead for lead in self.leads if not lead.is_read and lead.expected >= LEAST_YIELD]
            if not hopeful:
                return
            best = max(hopeful, key=lambda lead: lead.expected)
            self.read(best, PAGE)
            self.judge(best, scorer)

    def read_background(self, leads: list[_Lead], posts: float) -> None:
        """Read everyday posts until there are this many, in equal shares from each time that has more."""
        while not self.is_spent and (unread := [lead for lead in leads if not lead.is_read]):
            wanted = min(posts - self.background, self.left)
            if wanted < _SMALLEST_PAGE:
                return
            share = wanted / len(unread) / self.budget
            self.background += sum(len(self.read(lead, share)) for lead in unread)


def gather(request: Request, source: Recording, budget: int, fit: Callable[[Archive], Finding]) -> None:
    """Search `source` for at most `budget` posts, and fewer if its own cap is lower or the topic runs dry."""
    crawl = _Crawl(request, source, budget)
    seed = _Lead(And.of([crawl.seed, *map(Not, plain_terms(request.exclude))]))
    seeded = crawl.read(seed, SEED)
    if len(seeded) < _FEWEST_SEED_POSTS:
        return
    times = _times(seeded)
    first = since = middle = until = last = None
    if len(times):
        # Stragglers would stretch the window over times when the topic's words meant other things.
        first, since, middle = (times[len(times) * percent // 100] for percent in (0, 1, 50))
        until, last = times[len(times) * 97 // 100] + _TICK, times[-1] + _TICK
    words = background_query(seeded.tokens())
    windows = [(None, first), (first, middle), (middle, None)] if first != middle else [(None, None)]
    everyday = [_Lead(crawl.unread(words), *window) for window in windows if words != NOTHING]
    crawl.read_background(everyday, BACKGROUND * crawl.budget)

    for rounds_left in range(ROUNDS, 0, -1):
        if crawl.is_spent:
            return
        finding, down_to = fit(source.seen()), crawl.left * (rounds_left - 1) / rounds_left
        for lead in crawl.leads:
            crawl.judge(lead, finding.scorer)
        for term in crawl.new_terms(finding):
            lead = _Lead(crawl.unread(searchable(term)), since, until, term)
            crawl.read(lead, PROBE)
            crawl.judge(lead, finding.scorer)
            crawl.leads.append(lead)
        crawl.read_best(finding.scorer, down_to)

    # What is left goes to the seed's older posts, the good terms outside the window, and the background.
    good = [lead.term for lead in crawl.leads if lead.term and lead.is_read and lead.expected >= LEAST_YIELD]
    crawl.leads = [seed]
    if good and since:
        crawl.leads += [
            _Lead(crawl.unread(Or.of(map(searchable, good))), *ends)
            for ends in ((None, since), (until, last))
        ]
    crawl.read_best(finding.scorer, 0)
    crawl.read_background(everyday, crawl.budget - crawl.left - crawl.background)


def best_terms(
    request: Request, posts: Archive, finding: Finding, least_posts: int = LEAST_POSTS
) -> list[str]:
    """List what to ask a service for, best first: the seed's spellings, then the terms of the kept posts.

    A term needs less proof than it does to be listed in a topic, since only its own posts can give more.
    """
    tokens, kept = posts.tokens(), _kept(posts, request.seed, finding.scorer)
    distinct = first_copies(tokens)
    uses = tokens.take(distinct).occurrences().rename({"count": "uses"})
    counts = tokens.take(distinct[kept[distinct]]).occurrences().join(uses, on="term")
    share = pl.col("count") / (pl.col("uses") + 1)
    hopeful = counts.filter(
        pl.col("count") >= least_posts, share >= LEAST_SHARE, ~is_fragment(counts["term"])
    )
    ranked = hopeful.sort(pl.col("count") * share**2, "term", descending=True)["term"]
    words = [term.text[1:] for term in request.seed.terms() if term.is_hashtag]
    forms = [each.form.text for each in finding.spellings or () if each.kind != "close"]
    barred = {*matched_tokens(request.reject, request.exclude), *function_words(tokens)}
    # Mentions name people, and numbers nothing.
    names = (
        name for name in (*words, *forms, *ranked) if name[0] == "#" or (name[0].isalpha() and len(name) > 1)
    )
    return [name for name in dict.fromkeys(names) if name not in barred]


def searchable(term: Term) -> Query:
    """Ask for a phrase by its words, which every service can search for."""
    return And.of(map(Term.of, term.tokens))


def _kept(posts: Archive, seed: Query, scorer: Scorer) -> Mask:
    return (np.concatenate([scorer.score(part) for part in posts.parts]) >= 1 / 2) | posts.mask(seed)


def _times(posts: Archive) -> pl.Series:
    return posts.read(["created_at"])["created_at"].drop_nulls().sort()
