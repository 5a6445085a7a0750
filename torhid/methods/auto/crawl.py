"""Spending a budget of posts on a source that can only be searched.

The seed's posts come first, and then everyday posts for contrast. After that, rounds alternate between
learning from all that was seen and reading on where the last page had most posts on topic.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from torhid.archive import Archive, Recording
from torhid.methods.background import background_query
from torhid.methods.contract import Finding, Request, Scorer
from torhid.query import NOTHING, And, Not, Or, Query, Term, matched_tokens

#: Shares of the budget: for the seed's posts, for contrast, for a term's first page, and for a later one.
SEED, CONTRAST, PROBE, PAGE = 0.4, 0.25, 0.01, 0.05
ROUNDS, TERMS_A_ROUND = 4, 6
#: A lead is given up once less of its last page than this is on topic.
LEAST_YIELD = 0.1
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
        self.contrast = 0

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
        barred = [*_plain_terms(self.seed), *_plain_terms(self.request.exclude), *others]
        return And.of([wanted, *map(Not, barred)])

    def judge(self, lead: _Lead, scorer: Scorer) -> None:
        if lead.page:
            kept = np.concatenate([scorer.score(part) for part in lead.page.parts]) >= 0.5
            lead.expected = float((kept | lead.page.mask(self.seed)).mean())

    def new_terms(self, finding: Finding) -> list[Term]:
        """Take the best hashtags and words in turn. Not every service can search for a phrase."""
        tried = matched_tokens(
            self.seed,
            self.request.reject,
            self.request.exclude,
            *(lead.term for lead in self.leads if lead.term),
        )
        ranked = pl.concat(
            table.select("term").with_row_index() for table in (finding.keywords, finding.hashtags)
        )
        terms: list[Term] = []
        for name in ranked.sort("index", maintain_order=True)["term"]:
            if (
                len(terms) < TERMS_A_ROUND
                and " " not in name
                and name not in (*tried, *matched_tokens(*terms))
            ):
                terms.append(Term.of(name))
        return terms

    def read_best(self, scorer: Scorer, down_to: float) -> None:
        while not self.is_spent and self.left > down_to:
            hopeful = [lead for lead in self.leads if not lead.is_read and lead.expected >= LEAST_YIELD]
            if not hopeful:
                return
            best = max(hopeful, key=lambda lead: lead.expected)
            self.read(best, PAGE)
            self.judge(best, scorer)

    def read_contrast(self, leads: list[_Lead], posts: float) -> None:
        """Read everyday posts until there are this many, in equal shares from each time that has more."""
        while not self.is_spent and (unread := [lead for lead in leads if not lead.is_read]):
            wanted = min(posts - self.contrast, self.left)
            if wanted < _SMALLEST_PAGE:
                return
            self.contrast += sum(len(self.read(lead, wanted / len(unread) / self.budget)) for lead in unread)


def gather(request: Request, source: Recording, budget: int, fit: Callable[[Archive], Finding]) -> None:
    """Search `source` for at most `budget` posts, and fewer if its own cap is lower or the topic runs dry."""
    crawl = _Crawl(request, source, budget)
    seed = _Lead(And.of([crawl.seed, *map(Not, _plain_terms(request.exclude))]))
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
    crawl.read_contrast(everyday, CONTRAST * crawl.budget)

    for rounds_left in range(ROUNDS, 0, -1):
        if crawl.is_spent:
            return
        finding, down_to = fit(source.seen()), crawl.left * (rounds_left - 1) / rounds_left
        for lead in crawl.leads:
            crawl.judge(lead, finding.scorer)
        for term in crawl.new_terms(finding):
            lead = _Lead(crawl.unread(term), since, until, term)
            crawl.read(lead, PROBE)
            crawl.judge(lead, finding.scorer)
            crawl.leads.append(lead)
        crawl.read_best(finding.scorer, down_to)

    # What is left goes to the seed's older posts, to the good terms outside the window, and to contrast.
    good = [lead.term for lead in crawl.leads if lead.term and lead.is_read and lead.expected >= LEAST_YIELD]
    crawl.leads = [seed]
    if good and since:
        crawl.leads += [_Lead(crawl.unread(Or.of(good)), *ends) for ends in ((None, since), (until, last))]
    crawl.read_best(finding.scorer, 0)
    crawl.read_contrast(everyday, crawl.budget - crawl.left - crawl.contrast)


def _times(posts: Archive) -> pl.Series:
    return posts.read(["created_at"])["created_at"].drop_nulls().sort()


def _plain_terms(query: Query) -> Iterable[Term]:
    """The alternatives that are single terms, which every service can negate."""
    return (each for each in Or.members(query) if isinstance(each, Term))
