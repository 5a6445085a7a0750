"""`auto`, the default method. docs/auto.md explains it."""

from typing import Any

from torhid.methods.auto.first_scorer import FirstScorer
from torhid.methods.auto.fit import fit, gather
from torhid.methods.auto.scorer import AutoScorer
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.contract import Method, Scorer
from torhid.methods.matching import QueryScorer


def _restore(state: dict[str, Any]) -> Scorer:
    if "query" in state:
        return QueryScorer.restore(state)
    return AutoScorer.restore(state) if "settings" in state else FirstScorer.restore(state)


# It counts the seed's spellings too, before it says that there are too few posts to learn from.
METHOD = Method("auto", AutoSettings, fit, _restore, gather, learns=False)
