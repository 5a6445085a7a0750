"""Whole runs of TORHID and F-TORHID, with their fits kept in a cache, and the verdicts on their hashtags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from torhid.archive import Archive
from torhid.experiments.cache import Cache
from torhid.experiments.experiment import BY_POSTS, JudgedTask
from torhid.methods.contract import Finding, Request
from torhid.methods.figueiredo import fast, torhid
from torhid.methods.figueiredo.scorer import RelevanceScorer
from torhid.methods.settings import Settings
from torhid.query import parse
from torhid.tokens import Mask
from torhid.topic.model import Model
from torhid.topic.topic import Topic

_MODULES = {"torhid": torhid, "f-torhid": fast}
VERDICTS = ["relevant", "contextual", "neutral", "irrelevant", "unlabelled"]


@dataclass(frozen=True)
class Run:
    """What a method found for a seed, and the CPU seconds that this took when it was first computed."""

    archive: Archive
    cache: Cache
    model: Model
    settings: Settings
    finding: Finding
    seconds: float

    @property
    def hashtags(self) -> list[str]:
        """The hashtags, best first, with their signs."""
        return self.finding.hashtags["term"].to_list()

    def topic(self) -> Topic:
        """Score the whole archive, and return the topic."""
        scorer, seeded = (
            cast("RelevanceScorer", self.finding.scorer),
            self.archive.mask(self.model.request.seed),
        )
        scores = np.concatenate([scorer.score(part, self.cache.call) for part in self.archive.parts])
        scores[seeded] = 1
        return Topic(self.archive, self.model, self.settings, self.finding, scores, seeded)

    def kept(self) -> Mask:
        """Say which of the archive's posts are in the dataset."""
        return self.topic().kept


def run(
    cache: Cache, archive: Archive, seed: str, method: str = "torhid", random_state: int = 0, **settings: Any
) -> Run:
    """Find what `torhid.expand` finds with ``torhid`` or ``f-torhid``, sharing fits between runs."""
    module, start = _MODULES[method], cache.clock()
    request, options = Request(parse(seed), random_state=random_state), module.METHOD.settings.of(settings)
    finding = module.fit(request, archive, options, cache.call)
    return Run(
        archive, cache, Model(method, request, finding.scorer), options, finding, cache.clock() - start
    )


def count_verdicts(task: JudgedTask, hashtags: Sequence[str]) -> pd.DataFrame:
    """Count the hashtags by verdict: a row for each judge, and a column for each of `VERDICTS`."""
    verdicts = task.judge(hashtags)
    counts = pd.crosstab(verdicts["judge"], verdicts["verdict"])
    judges = pd.Index(list(task.verdicts) or [BY_POSTS], name="judge")
    return counts.reindex(index=judges, columns=VERDICTS, fill_value=0).astype(int)


def two_classes(task: JudgedTask, hashtags: Sequence[str]) -> dict[str, float]:
    """Count as Figures 5.10 to 5.12 and 6.4 do, where too general is irrelevant. Judges are averaged."""
    mean = count_verdicts(task, hashtags).mean()
    return {
        "relevant": mean["relevant"] + mean["contextual"],
        "irrelevant": mean["irrelevant"] + mean["neutral"],
        "of_which_neutral": mean["neutral"],
        "unlabelled": mean["unlabelled"],
    }
