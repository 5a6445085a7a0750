"""Public corpora with their labels, and a bundled sample of invented posts."""

from torhid.datasets.corpus import Corpus, Task
from torhid.datasets.pools import background, crisislex, text_pool, timed_pool

__all__ = ["Corpus", "Task", "background", "crisislex", "text_pool", "timed_pool"]
