"""Public corpora with their labels, and a bundled sample of invented posts.

A corpus is downloaded on first use, or read from the folder that ``TORHID_DATA`` names.

>>> corpus = load("sample")
>>> corpus.tasks[0]
CorpusTask(event='preterm', seed='#preterm')
>>> int(corpus.on_topic("preterm").sum())
1400
"""

from torhid.datasets.corpus import Corpus, CorpusTask
from torhid.datasets.invented import sample, sample_corpus
from torhid.datasets.nltk_corpora import opinion_lexicon, reuters
from torhid.datasets.pools import background, crisislex, text_pool, timed_pool
from torhid.datasets.rivals import gop_debate, nfl, sxsw
from torhid.datasets.subjects import (
    candidates_pool,
    causes_pool,
    commodities_pool,
    finance_pool,
    health_news,
    issues_pool,
    stance,
)
from torhid.errors import TorhidError

_LOADERS = {
    "sample": sample_corpus,
    "crisislex": crisislex,
    "background": background,
    "timed-pool": timed_pool,
    "text-pool": text_pool,
    "nfl": nfl,
    "sxsw": sxsw,
    "gop-debate": gop_debate,
    "reuters": reuters,
    "stance": stance,
    "health-news": health_news,
    "issues": issues_pool,
    "candidates": candidates_pool,
    "causes": causes_pool,
    "finance": finance_pool,
    "commodities": commodities_pool,
}
NAMES = tuple(_LOADERS)


def load(name: str) -> Corpus:
    """Load the corpus with this name, one of `NAMES`."""
    if name not in _LOADERS:
        raise TorhidError(f"No corpus is called {name!r}. Choose from {', '.join(NAMES)}.")
    return _LOADERS[name]()


__all__ = [
    "NAMES",
    "Corpus",
    "CorpusTask",
    "background",
    "candidates_pool",
    "causes_pool",
    "commodities_pool",
    "crisislex",
    "finance_pool",
    "gop_debate",
    "health_news",
    "issues_pool",
    "load",
    "nfl",
    "opinion_lexicon",
    "reuters",
    "sample",
    "sample_corpus",
    "stance",
    "sxsw",
    "text_pool",
    "timed_pool",
]
