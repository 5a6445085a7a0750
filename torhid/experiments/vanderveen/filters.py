"""Cross-validation of van der Veen's two filters (2015, sections 5.3 and 5.4)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC

from torhid.errors import TorhidError
from torhid.evaluation.scoring import post_scores
from torhid.hashing import shuffle_keys
from torhid.tokens import Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MEASURES = ["precision", "recall", "f1"]
#: The kernel of this many posts takes 3 GB.
MAX_POSTS = 20_000


def classifier_name(gamma: float | None) -> str:
    """Name naive Bayes (None), or the SVM with this gamma."""
    if gamma is None:
        return "Naive Bayes"
    return f"SVM, gamma {gamma:g}" if gamma else "SVM, gamma as printed"


def filter_scores(matched: Mask, wanted: Mask) -> dict[str, float]:
    """Return precision, recall and F1, which are NaN if no post is wanted.

    As in the thesis, a filter that passes none of the wanted posts scores 0.
    """
    if not wanted.any():
        return dict.fromkeys(MEASURES, np.nan)
    scores = post_scores(matched, wanted)
    return {name: scores[name] if matched.any() else 0.0 for name in MEASURES}


def cross_validate(
    counts: csr_array,
    classes: Mapping[str, Mask],
    keys: NDArray[np.uint64],
    gamma: float | None,
    folds: int = 10,
    random_state: int = 0,
) -> pd.DataFrame:
    """Score a filter for each class against the rest, on predictions pooled over the folds.

    Parameters
    ----------
    counts : sparse array
        A row of word counts for each post.
    keys : ndarray
        Posts with the same key are copies, and share a fold.
    gamma : float or None
        None for naive Bayes; else the SVM (degree 2, cost 1), where 0 is 1 over the number of words.
    """
    if not 2 <= folds <= len(np.unique(keys)) or len(keys) > MAX_POSTS:
        raise TorhidError(
            f"Cannot cut {len(keys):,} posts into {folds} folds. Use two folds or more, and from one "
            f"distinct post a fold up to {MAX_POSTS:,} posts."
        )
    fold = np.unique(shuffle_keys(keys, random_state), return_inverse=True)[1] % folds
    if gamma is not None:
        # One kernel serves every fold and class, which is many times quicker than LibSVM's own.
        kernel = (counts @ counts.T).toarray()
    matched = {name: np.zeros(len(keys), bool) for name in classes}
    for number in range(folds):
        test, train = np.flatnonzero(fold == number), np.flatnonzero(fold != number)
        if gamma is None:
            model, seen, unseen = MultinomialNB(), counts[train], counts[test]
        else:
            scale = gamma or 1 / counts.shape[1]
            model = SVC(kernel="precomputed")
            seen, unseen = (_squared(kernel[rows].take(train, axis=1), scale) for rows in (train, test))
        for name, wanted in classes.items():
            known = wanted[train]
            one_class = known.all() or not known.any()
            matched[name][test] = known[0] if one_class else model.fit(seen, known).predict(unseen)
    return pd.DataFrame([{"class": name} | filter_scores(matched[name], classes[name]) for name in classes])


def _squared(products: NDArray[Any], gamma: float) -> NDArray[np.float64]:
    scaled: NDArray[np.float64] = np.multiply(products, gamma, dtype=np.float64, order="C")
    scaled *= scaled
    return scaled
