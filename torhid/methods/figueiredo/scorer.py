"""A trained classifier as the judge of a crawl and the scorer of a dataset."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import expit

from torhid.archive import Archive, Part
from torhid.methods.contract import Request, Scores
from torhid.methods.figueiredo.classifier import TEXT, Classifier, train, with_or_without_sign
from torhid.methods.figueiredo.settings import SharedSettings
from torhid.query import Query, parse
from torhid.tokens import Mask, Rows

#: With fewer relevant training posts than this, the user is warned.
FEW_RELEVANT = 20
# Scores stay off 0 and 1, which mark posts that were not classified, and off the cut-off.
_STEP = 1e-6


@dataclass(frozen=True)
class RelevanceScorer:
    """Scores a post 0.5 or more if the classifier labels it relevant.

    Attributes
    ----------
    classifier : Classifier or None
        None if there was nothing to learn from. The seed alone then decides.
    within : Query or None
        If given, other posts are not classified and score 0.
    """

    seed: Query
    classifier: Classifier | None
    within: Query | None = None
    notices: tuple[str, ...] = field(default=(), compare=False)

    def score(self, part: Part) -> Scores:
        if self.classifier is None:
            return self.seed.mask(part.tokens).astype(np.float32)
        rows = np.arange(len(part)) if self.within is None else np.flatnonzero(self.within.mask(part.tokens))
        margins = self.classifier.margins(part.read(TEXT, rows))
        chances = expit(margins).clip(_STEP, np.where(margins > 0, 1, 0.5) - _STEP)
        scores = np.zeros(len(part), np.float32)
        scores[rows] = np.where(np.isinf(margins), 0, chances)
        return scores

    def relevant(self, posts: Archive) -> Mask:
        """Say which posts the classifier labels relevant."""
        return np.concatenate([self.score(part) for part in posts.parts]) >= 0.5

    def explain(self, part: Part, rows: Rows) -> pl.Series:
        if self.classifier is None:
            return pl.Series(["no seed"] * len(rows), dtype=pl.String)
        topics = self.classifier.topics
        names = [f"LDA topic: {', '.join(terms)}" for terms in topics.top_terms(3)]
        known, features = topics.features(part.read(TEXT, rows))
        reasons = np.full(len(rows), "no word that the classifier knows", object)
        reasons[known] = np.array(names, object)[features.argmax(axis=1)]
        if self.within is not None:
            reasons[~self.within.mask(part.tokens.take(rows))] = "no hashtag that was searched"
        return pl.Series(reasons.tolist(), dtype=pl.String)

    def state(self) -> dict[str, Any]:
        queries = {"seed": str(self.seed), "within": self.within and str(self.within)}
        return queries | (self.classifier.state() if self.classifier else {})

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        classifier = Classifier.restore(state) if "terms" in state else None
        return cls(parse(state["seed"]), classifier, state["within"] and parse(state["within"]))


def draw(posts: Archive, size: int, random_state: int) -> Archive:
    """Draw up to `size` posts in an order that depends on the posts alone."""
    return posts.take(posts.shuffled(random_state=random_state)[:size])


def learn(request: Request, posts: Archive, settings: SharedSettings) -> RelevanceScorer:
    """Label the posts that have the seed relevant and the rest irrelevant, and train on them."""
    relevant = posts.mask(with_or_without_sign(request.seed)) & ~posts.mask(request.exclude)
    fitted = train(posts, relevant, request.seed, settings, request.random_state)
    found = f"{relevant.sum():,} of the {len(posts):,} training posts have the seed"
    notices = []
    if not fitted:
        notices.append(
            f"No classifier was trained, so no post is added: {found}, and it needs posts with and without "
            "it that have words in Latin letters. The method auto reads any script."
        )
    elif relevant.sum() < FEW_RELEVANT:
        notices.append(
            f"Only {found}, so the classifier will find little. Add seeds, or use the method auto."
        )
    if fitted and not fitted[0].svm.converged:
        notices.append("The SVM stopped before it converged. Raise max_iterations, or lower cost or gamma.")
    return RelevanceScorer(request.seed, fitted[0] if fitted else None, notices=tuple(notices))
