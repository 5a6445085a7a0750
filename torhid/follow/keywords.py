"""The keywords being followed: their tallies, and each decision to add or drop one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import compress
from typing import Any

import polars as pl

from torhid.errors import TorhidError
from torhid.follow.settings import FollowSettings
from torhid.methods.vanderveen import noise
from torhid.query import And, Not, Or, Query, Term, find_terms, matched_tokens, parse
from torhid.tokens import Mask, Tokens

#: A newcomer must outscore a keyword by this factor to take its place, so that the list does not flicker.
TENURE = 1.5
#: The most terms whose overlap is counted in one refresh.
CANDIDATES = 75
_FOR_EVER = datetime.fromisoformat("9999-01-01T00:00Z")


@dataclass
class Tally:
    """Posts with a keyword. Those `with_seed` are among the matches."""

    match: int = 0
    no_match: int = 0
    with_seed: int = 0

    def add(self, matched: Mask, seeded: Mask) -> None:
        self.match += int(matched.sum())
        self.no_match += int((~matched).sum())
        self.with_seed += int(seeded.sum())


@dataclass
class Keyword:
    """A followed term. One that the user `pinned` stays until the user drops it."""

    pinned: bool = False
    total: Tally = field(default_factory=Tally)
    #: The posts since it was last judged, and the ids of those that were kept on its word.
    trial: Tally = field(default_factory=Tally)
    on_trial: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Change:
    """A line of the log."""

    time: datetime
    change: str
    keyword: str
    reason: str

    def __str__(self) -> str:
        return f"{self.time:%Y-%m-%d %H:%M:%S} {f'{self.change} {self.keyword}'.strip()}: {self.reason}"


def one_term(written: str) -> Term:
    """Read a keyword that a user typed."""
    term = parse(written)
    if not isinstance(term, Term):
        raise TorhidError(f'A keyword is one hashtag, word or "phrase in quotes", which {written!r} is not.')
    return term


class Keywords:
    """The list, kept by each keyword's ratio of no-match to match, and by its overlap with the seed.

    Attributes
    ----------
    changes : list of Change
        Those that the follower has not logged yet.
    left : dict
        When each keyword was last dropped, in this run.
    """

    def __init__(self, seed: Query, exclude: Query, settings: FollowSettings) -> None:
        self._settings, self._own = (
            settings,
            {*matched_tokens(seed, exclude), *matched_tokens(Or(tuple(seed.terms(True))))},
        )
        self.followed: dict[Term, Keyword] = {}
        self.resting: dict[Term, datetime] = {}
        self.left: dict[Term, datetime] = {}
        self.changes: list[Change] = []

    def add(self, term: Term, now: datetime, reason: str, pinned: bool = False) -> None:
        self.followed.setdefault(term, Keyword()).pinned = pinned
        self.resting.pop(term, None)
        self.changes.append(Change(now, "added", str(term), reason))

    def drop(self, term: Term, now: datetime, reason: str, until: datetime = _FOR_EVER) -> None:
        if self.followed.pop(term, None):
            self.left[term] = now
        self.resting[term] = until
        self.changes.append(Change(now, "dropped", str(term), reason))

    def judge(self, ids: pl.Series, posts: Tokens, matched: Mask, seeded: Mask, now: datetime) -> list[str]:
        """Tally a batch, and drop each keyword that fails its trial. Return the ids of those matches."""
        found = find_terms(list(self.followed), posts) if self.followed else []
        for keyword, rows in zip(self.followed.values(), found, strict=True):
            keyword.total.add(matched[rows], seeded[rows])
            if not keyword.pinned:
                keyword.trial.add(matched[rows], seeded[rows])
                at_stake = rows[matched[rows] & ~seeded[rows]]
                keyword.on_trial += ids.gather(at_stake).to_list() if self._settings.discards else []
        discarded = []
        for term, keyword in list(self.followed.items()):
            if keyword.trial.match + keyword.trial.no_match >= self._settings.trial_posts:
                if fault := self._fault(keyword.trial):
                    discarded += keyword.on_trial
                    self.drop(term, now, fault, self._rested(now))
                keyword.trial, keyword.on_trial = Tally(), []
        return discarded if self._settings.discards else []

    def strays(self, posts: Tokens) -> Mask:
        """Say which posts came for a keyword that was dropped while they were on their way."""
        dropped = Or(tuple(self.resting) if self._settings.discards else ())
        return And((dropped, Not(Or(tuple(self.followed))))).mask(posts)

    def refresh(self, ranking: pl.DataFrame, now: datetime, overlap: Callable[[Term], float | None]) -> None:
        """Follow the best terms whose `overlap` with the seed, where it can be counted, is high enough."""
        self.resting = {term: until for term, until in self.resting.items() if until > now}
        held = [term.text for term, keyword in self.followed.items() if not keyword.pinned]
        pinned = [term for term, keyword in self.followed.items() if keyword.pinned]
        barred = [*self._own, *matched_tokens(*self.resting, *pinned)]
        score = pl.when(pl.col("term").is_in(held)).then(pl.col("score") * TENURE).otherwise("score")
        ranked = ranking.filter(~pl.col("term").is_in(barred)).sort(
            score, descending=True, maintain_order=True
        )
        chosen: list[Term] = []
        for name, _, reason in ranked.head(CANDIDATES + self._settings.keywords).iter_rows():
            term = Term.named(name)
            if len(chosen) == self._settings.keywords:
                break
            if not set(term.tokens).isdisjoint(matched_tokens(*(t for t in chosen if len(t.tokens) == 1))):
                continue
            if term not in self.followed:
                share = overlap(term) if self._settings.min_overlap else None
                if share is not None and share < self._settings.min_overlap:
                    self.resting[term] = self._rested(now)
                    continue
                measured = "" if share is None else f"; {share:.0%} of its posts have the seed"
                self.add(term, now, reason + measured)
            chosen.append(term)
        for term in [term for term in self.followed if term not in chosen and term not in pinned]:
            self.drop(term, now, "no longer among the best", now)

    def forget_absent(self, holds: Callable[[list[str]], Mask]) -> None:
        """Forget the posts on trial that the archive does not hold, since they were removed."""
        ids = [each for keyword in self.followed.values() for each in keyword.on_trial]
        held = set(compress(ids, holds(ids)))
        for keyword in self.followed.values():
            keyword.on_trial = [each for each in keyword.on_trial if each in held]

    def state(self) -> dict[str, Any]:
        """Return JSON values for `restore`."""
        return {
            "followed": [
                [term.tokens, term.text, k.pinned, vars(k.total), vars(k.trial), k.on_trial]
                for term, k in self.followed.items()
            ],
            "resting": [[term.tokens, term.text, until.isoformat()] for term, until in self.resting.items()],
        }

    def restore(self, state: dict[str, Sequence[Any]]) -> None:
        for tokens, text, pinned, total, trial, ids in state["followed"]:
            self.followed[Term(tuple(tokens), text)] = Keyword(pinned, Tally(**total), Tally(**trial), ids)
        for tokens, text, until in state["resting"]:
            self.resting[Term(tuple(tokens), text)] = datetime.fromisoformat(until)

    def _rested(self, now: datetime) -> datetime:
        return now + timedelta(hours=self._settings.rest_hours)

    def _fault(self, trial: Tally) -> str | None:
        if noise.with_verdicts(pl.DataFrame([vars(trial)]), self._settings.max_ratio)["dropped"][0]:
            return f"noisy: {trial.no_match:,} no-match to {trial.match:,} match"
        posts = trial.match + trial.no_match
        if trial.with_seed < self._settings.min_overlap * posts:
            return f"adrift: {trial.with_seed:,} of its last {posts:,} posts have the seed"
        return None
