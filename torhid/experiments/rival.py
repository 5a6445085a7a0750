"""BERTopic (Grootendorst 2022), the tool that most researchers would try in torhid's place."""

from importlib import import_module

import numpy as np

from torhid.archive import Archive
from torhid.archive.vectors import vectors_of
from torhid.errors import TorhidError
from torhid.meaning import DEFAULT_MODEL, Vectors, open_model, prose
from torhid.tokens import Mask, Rows

#: A cluster is of the seed's topic if the seed is this many times as common in it as in the archive.
LIFT = 10


def sentence_vectors(archive: Archive) -> Vectors:
    """Read every post with the default model. It remembers them, so later steps are timed without that."""
    return vectors_of(archive, np.arange(len(archive)), open_model(DEFAULT_MODEL))


def bertopic_clusters(archive: Archive, random_state: int = 0) -> Rows:
    """Cluster an archive with BERTopic's defaults and `auto`'s vectors. Outliers join a cluster."""
    try:
        bertopic, umap = import_module("bertopic"), import_module("umap")
    except ImportError:
        raise TorhidError("This needs BERTopic. Install torhid with its extra: '.[benchmarks]'.") from None
    texts = prose(archive.read(["text"])["text"]).to_list()
    vectors = sentence_vectors(archive)
    # BERTopic's own choice of UMAP, but seeded.
    reducer = umap.UMAP(
        n_neighbors=15, n_components=5, min_dist=0, metric="cosine", random_state=random_state
    )
    model = bertopic.BERTopic(umap_model=reducer)
    clusters, _ = model.fit_transform(texts, vectors)
    if -1 in clusters:
        clusters = model.reduce_outliers(texts, clusters, strategy="embeddings", embeddings=vectors)
    return np.unique(clusters, return_inverse=True)[1]


def seed_clusters(clusters: Rows, seeded: Mask) -> Mask:
    """Keep the seed's posts, and the clusters in which the seed is `LIFT` times over-represented."""
    rates = np.bincount(clusters, seeded) / np.bincount(clusters)
    kept: Mask = seeded | (rates >= LIFT * seeded.mean())[clusters]
    return kept
