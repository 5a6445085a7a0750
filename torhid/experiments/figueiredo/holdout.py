"""TORHID's classifier against labelled posts, at one point of a grid (Figueiredo 2018, section 5.1.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from torhid.copies import copy_keys
from torhid.errors import TorhidError
from torhid.evaluation.scoring import post_scores
from torhid.expansion import expand
from torhid.experiments.cache import Cache
from torhid.experiments.judges import JudgedTask
from torhid.methods.figueiredo.classifier import TEXT, train, with_or_without_sign
from torhid.methods.figueiredo.settings import SharedSettings
from torhid.query import parse
from torhid.tokens import Mask, Rows

#: The shares of test posts, in per cent, that the thesis's bars stack.
OUTCOMES = ("correct", "false_negative", "false_positive")
TEST_SIZE = 1_500


@dataclass(frozen=True)
class Holdout:
    """A task's test posts, and the posts that may train a classifier for it, in the order drawn."""

    task: JudgedTask
    cache: Cache
    test: Rows
    rest: Rows
    random_state: int

    @classmethod
    def of(cls, task: JudgedTask, cache: Cache, test_size: int | None, random_state: int = 0) -> "Holdout":
        """Draw labelled test posts, and keep them and their copies out of training.

        By default they are as many as the thesis had, but at most a quarter of the archive.
        """
        size = min(TEST_SIZE, len(task.archive) // 4) if test_size is None else test_size
        test, keys = (
            task.labelled_rows(size=size, random_state=random_state),
            copy_keys(task.archive.tokens()),
        )
        if not task.on_topic[test].any():
            raise TorhidError(
                f"None of the {len(test):,} labelled test posts is about {task.seed}, so nothing can be "
                "scored. Label more posts, or raise `test_size`."
            )
        rest = task.archive.shuffled(np.flatnonzero(~np.isin(keys, keys[test])), random_state)
        return cls(task, cache, test, rest, random_state)

    def outcomes(self, relevant: Mask) -> dict[str, float]:
        """Score labels for the test posts: `OUTCOMES`, `precision`, `recall` and `f1`."""
        truth = self.task.on_topic[self.test]
        shares = relevant == truth, truth & ~relevant, relevant & ~truth
        scores = post_scores(relevant, truth)
        percentages = {name: 100 * float(share.mean()) for name, share in zip(OUTCOMES, shares, strict=True)}
        return percentages | {name: scores[name] for name in ("precision", "recall", "f1")}

    def yardsticks(self) -> dict[str, float]:
        """Score the thesis's rule that a post is relevant if it has the seed, and accepting no post."""
        rule, nothing = (
            self.outcomes(self._has_seed[self.test]),
            self.outcomes(np.zeros(len(self.test), bool)),
        )
        return {"rule_correct": rule["correct"], "rule_f1": rule["f1"], "nothing_correct": nothing["correct"]}

    def auto(self) -> dict[str, Any]:
        """Score the default method, fitted without the test posts and their copies."""
        archive = self.task.archive
        model = expand(self.task.seed, archive.take(self.rest), random_state=self.random_state).model
        return self._row(model.keeps(model.scores(archive.take(self.test))))

    def classifiers(self, costs: Sequence[float] = (), **settings: Any) -> list[dict[str, Any]]:
        """Train and score a classifier for each cost. `train_size` comes back as the true size."""
        archive, seed, options = self.task.archive, parse(self.task.seed), SharedSettings.of(settings)
        rows, texts = self.rest[: options.train_size], archive.read(TEXT, self.test)
        with self.cache.fits():
            fitted = train(archive.take(rows), self._has_seed[rows], seed, options, self.random_state, costs)
            margins = [classifier.margins(texts) for classifier in fitted]
        if not fitted:
            raise TorhidError(
                f"The {len(rows):,} training posts, {self._has_seed[rows].sum():,} of them with {seed}, are "
                "too few to learn from: it takes English posts with and without the seed. Use more posts."
            )
        return [
            self._row(
                own > 0, classifier.svm.converged, train_size=len(rows), topics=options.topics, cost=cost
            )
            for cost, classifier, own in zip(costs or [options.cost], fitted, margins, strict=True)
        ]

    def _row(self, relevant: Mask, converged: bool = True, **point: float) -> dict[str, Any]:
        scores = self.outcomes(relevant) | self.yardsticks()
        return {"seed": self.task.seed, **point, **scores, "converged": converged}

    @cached_property
    def _has_seed(self) -> Mask:
        return self.task.archive.mask(with_or_without_sign(parse(self.task.seed)))
