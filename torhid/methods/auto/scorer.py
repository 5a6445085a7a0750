"""The fitted model of `auto`. It holds all that a score needs, so it runs without the sentence model."""

from __future__ import annotations

from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import expit

from torhid.archive import Part
from torhid.copies import Hashes, wording_keys
from torhid.methods.auto import evidence
from torhid.methods.auto.blend import Blend
from torhid.methods.auto.lexicon import Lexicon, binary
from torhid.methods.auto.reasons import reasons
from torhid.methods.auto.sample import days, profiles
from torhid.methods.auto.sense import Sense
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.auto.timing import Timing
from torhid.methods.contract import Scores
from torhid.methods.matching import matched_terms
from torhid.query import NOTHING, Query, parse
from torhid.tokens import Floats, Mask, Rows, Tokens


class Remembered(NamedTuple):
    """The `nearness` of the posts that the model read, and what `lessons` labels add, by sorted wording."""

    wordings: Hashes
    nearness: Floats
    lessons: Floats

    def find(self, wordings: Hashes) -> tuple[Mask, Rows]:
        """Say which of these wordings are remembered, and where."""
        if not len(self.wordings):
            return np.zeros(len(wordings), bool), np.empty(0, int)
        places = np.searchsorted(self.wordings, wordings).clip(max=len(self.wordings) - 1)
        known = self.wordings[places] == wordings
        return known, places[known]


class Posts(NamedTuple):
    """Posts as the scorer sees them. `heard` is their `features` without those of rejected terms."""

    features: csr_array
    heard: csr_array
    wordings: Hashes
    days: Floats
    spelled: Mask


@dataclass(frozen=True, eq=False)
class AutoScorer:
    """The arrays have a value for each term of the `lexicon`.

    Attributes
    ----------
    core : Query
        The seed in all its spellings.
    shown : Series
        Each term as people write it, or null if it makes no sense as a reason.
    lessons, shift
        What labels changed: the weight of each term, and the log-odds of every post.
    """

    settings: AutoSettings
    core: Query
    lexicon: Lexicon
    shown: pl.Series
    rarity: Floats
    salience: Floats
    evidence: Floats
    sense: Sense
    remembered: Remembered
    timing: Timing
    blend: Blend
    lessons: Floats
    shift: float = 0
    reject: Query = NOTHING

    def posts(self, tokens: Tokens, times: Floats, features: csr_array | None = None) -> Posts:
        features = self.lexicon.features(tokens) if features is None else features
        heard = self.lexicon.without(list(self.reject.terms()), tokens, features)
        # A rejected word is no evidence inside other hashtags either.
        words = [term.text for term in self.reject.terms() if len(term.tokens) == 1 and not term.is_hashtag]
        if words:
            rejected = self.lexicon.whole(pl.Series(words)).sum(axis=0)
            heard = binary(heard - heard.multiply(rejected > 0).tocsr())
        return Posts(features, heard, wording_keys(tokens), times, self.core.mask(tokens))

    def posts_of(self, part: Part, rows: Rows) -> Posts:
        return self.posts(part.tokens.take(rows), days(part.read(["created_at"], rows)))

    def margins(self, posts: Posts) -> tuple[Floats, Floats]:
        """Return each post's log-odds from the seed alone, and what labels add to them."""
        words = profiles(posts.heard, self.rarity)
        near, lessons = words @ self.sense.guess, words @ self.lessons
        known, places = self.remembered.find(posts.wordings)
        # What the model read of a post with a rejected term may be due to that term.
        whole = (np.diff(posts.heard.indptr) == np.diff(posts.features.indptr))[known]
        read = self.remembered.nearness[places]
        near[known] = np.where(whole, read, np.minimum(read, near[known]))
        lessons[known] = self.remembered.lessons[places]
        meaning = self.sense.meaning(posts.heard, near) * self.sense.loyalty_of(posts.features)
        by_words = evidence.strength(posts.heard, posts.features, self.salience, self.evidence, self.settings)
        strength = self.blend.strength(meaning, by_words) * self.timing.factor(posts.days)
        strength[posts.spelled] = strength[posts.spelled].clip(self.settings.spelled_strength)
        return (strength - 1) / self.settings.softness, lessons

    def judge(self, posts: Posts) -> Floats:
        """Score posts. The scores stop short of 0 and 1, which mark certainty."""
        margins, lessons = self.margins(posts)
        scores: Floats = expit(margins + self.shift + lessons).clip(1e-4, 1 - 1e-4)
        return scores

    def score(self, part: Part) -> Scores:
        """Score a part. A post with no telling term is far from any useful cut-off, and scores 0 unread."""
        scores = np.zeros(len(part), np.float32)
        rows = np.flatnonzero(
            self.lexicon.holds_any(self._telling, part.tokens) | self.core.mask(part.tokens)
        )
        scores[rows] = self.judge(self.posts_of(part, rows))
        return scores

    @cached_property
    def pull(self) -> Floats:
        """How strong a post would be if all its terms were like this one."""
        by_words = self.evidence * (self.salience > 0) / self.settings.evidence_needed
        return self.blend.strength(self.sense.nearness, by_words)

    @cached_property
    def _telling(self) -> Mask:
        faint = self.settings.faint
        return (self.pull > faint) | (self.lessons > faint)

    def explain(self, part: Part, rows: Rows) -> pl.Series:
        tokens = part.tokens.take(rows)
        posts = self.posts(tokens, days(part.read(["created_at"], rows)))
        margins, lessons = self.margins(posts)
        taught = margins + self.shift + lessons
        facts = pl.DataFrame(
            {
                "spelling": matched_terms(self.core, tokens),
                "spelled": posts.spelled,
                "strong": margins >= 0,
                "overruled": (taught >= 0) != (margins >= 0),
                "read": self.remembered.find(posts.wordings)[0] & (self.blend.words < 1 / 2),
                "untimely": self.timing.at(posts.days, self.timing.absent) < 1 / 2,
            }
        )
        rivalry = self.sense.prominence * (1 - self.sense.loyalty) * (self.sense.loyalty < 1 / 2)
        # Of the terms that would carry a post alone, the reader is told the most salient.
        merit = np.where(self.pull > 1 / 2, self.pull.clip(max=2) ** 2 * self.salience**0.25, 0)
        return reasons(facts, self.shown, (posts.heard, merit), (posts.features, rivalry * (rivalry > 1 / 4)))

    def state(self) -> dict[str, Any]:
        return {
            "settings": asdict(self.settings) | {"model": None},
            "core": str(self.core),
            "reject": str(self.reject),
            "names": self.lexicon.names.to_list(),
            "shown": self.shown.to_list(),
            "terms": np.array([self.lexicon.costs, self.rarity, self.salience, self.evidence, self.lessons]),
            "sense": np.array(astuple(self.sense)),
            **self.remembered._asdict(),
            "timing": np.array(astuple(self.timing)),
            "blend": astuple(self.blend),
            "shift": self.shift,
        }

    @classmethod
    def restore(cls, state: dict[str, Any]) -> AutoScorer:
        settings = AutoSettings(**state["settings"])
        costs, rarity, salience, evidence, lessons = state["terms"]
        return cls(
            settings=settings,
            core=parse(state["core"]),
            lexicon=Lexicon(pl.Series(state["names"], dtype=pl.String), costs, settings.stray_letter),
            shown=pl.Series(state["shown"], dtype=pl.String),
            rarity=rarity,
            salience=salience,
            evidence=evidence,
            sense=Sense(*state["sense"]),
            remembered=Remembered(*(state[name] for name in Remembered._fields)),
            timing=Timing(*state["timing"]),
            blend=Blend(*state["blend"]),
            lessons=lessons,
            shift=state["shift"],
            reject=parse(state["reject"] or ()),
        )
