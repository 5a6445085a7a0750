"""TweetRetriever's dataset: the posts with a keyword that the classifier calls a match."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from torhid.archive import Part
from torhid.methods.contract import Scores
from torhid.methods.matching import matched_terms
from torhid.methods.vanderveen import noise
from torhid.methods.vanderveen.bayes import NaiveBayes
from torhid.methods.vanderveen.svm import PolynomialSvm
from torhid.query import Or, Query, Term
from torhid.tokens import Rows

Classifier = NaiveBayes | PolynomialSvm


@dataclass(frozen=True)
class KeywordFilter:
    """Scores the posts that have one of `keywords` and none of those `dropped`. All others get 0."""

    classifier: Classifier
    keywords: tuple[str, ...]
    dropped: tuple[str, ...] = ()

    def tally(self, part: Part) -> pl.DataFrame:
        """Count each keyword's matches and no-matches."""
        retrieved = part.tokens.take(np.flatnonzero(_any_of(self.keywords).mask(part.tokens)))
        return noise.tally(self.keywords, retrieved, self.classifier.margins(retrieved) >= 0)

    def score(self, part: Part) -> Scores:
        wanted, noisy = (_any_of(names).mask(part.tokens) for names in (self.keywords, self.dropped))
        rows = np.flatnonzero(wanted & ~noisy)
        margins = self.classifier.margins(part.tokens.take(rows))
        chances = (1 + np.tanh(margins / 2)) / 2
        # Rounding must not lift a no-match to the cut-off, nor make a score look like a user's direction.
        scores = np.zeros(len(part), np.float32)
        scores[rows] = np.where(margins >= 0, chances.clip(0.5, 1 - 1e-6), chances.clip(1e-6, 0.5 - 1e-6))
        return scores

    def explain(self, part: Part, rows: Rows) -> pl.Series:
        tokens = part.tokens.take(rows)
        held, noisy = (matched_terms(_any_of(names), tokens) for names in (self.keywords, self.dropped))
        return ("noisy keyword: " + noisy).fill_null("keyword: " + held).fill_null("no keyword")

    def state(self) -> dict[str, Any]:
        kind = "bayes" if isinstance(self.classifier, NaiveBayes) else "svm"
        own = {"classifier": kind, "keywords": list(self.keywords), "dropped": list(self.dropped)}
        return own | self.classifier.state()

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        classifier = (NaiveBayes if state["classifier"] == "bayes" else PolynomialSvm).restore(state)
        return cls(classifier, tuple(state["keywords"]), tuple(state["dropped"]))


def _any_of(keywords: tuple[str, ...]) -> Query:
    return Or.of(map(Term.of, keywords))
