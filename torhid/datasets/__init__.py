"""Public corpora with their labels, and a bundled sample of invented posts."""

from torhid.datasets.corpus import Corpus, Task
from torhid.datasets.invented import sample, sample_corpus
from torhid.datasets.pools import background, crisislex, text_pool, timed_pool

__all__ = ["Corpus", "Task", "background", "crisislex", "sample", "sample_corpus", "text_pool", "timed_pool"]
