"""Whole runs of TORHID and F-TORHID, with their fits kept in a cache."""

from dataclasses import dataclass
from typing import Any, cast

from torhid.archive import Archive
from torhid.evaluation.cache import Cache
from torhid.methods.contract import Finding, Request
from torhid.methods.figueiredo import fast, torhid
from torhid.methods.figueiredo.scorer import RelevanceScorer
from torhid.query import parse
from torhid.tokens import Mask

_MODULES = {"torhid": torhid, "f-torhid": fast}


@dataclass(frozen=True)
class Run:
    """What a method found for a seed, and the CPU seconds that this took when it was first computed."""

    archive: Archive
    cache: Cache
    finding: Finding
    seconds: float

    @property
    def hashtags(self) -> list[str]:
        """The hashtags, best first, with their signs."""
        return self.finding.hashtags["term"].to_list()

    def kept(self) -> Mask:
        """Say which of the archive's posts are in the dataset, as `Topic.kept` does."""
        scorer = cast("RelevanceScorer", self.finding.scorer)
        return self.archive.mask(scorer.seed) | scorer.relevant(self.archive, self.cache.call)


def run(
    cache: Cache, archive: Archive, seed: str, method: str = "torhid", random_state: int = 0, **settings: Any
) -> Run:
    """Find what `torhid.expand` finds with ``torhid`` or ``f-torhid``, sharing fits between seeds and runs."""
    module, start = _MODULES[method], cache.clock()
    request = Request(parse(seed), random_state=random_state)
    finding = module.fit(request, archive, module.METHOD.settings.of(settings), cache.call)
    return Run(archive, cache, finding, cache.clock() - start)
