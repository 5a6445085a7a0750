"""How much a term says about what its post is about. This is learned from the pool, without the seed."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from torhid import text
from torhid.methods.auto.lexicon import Floats, positions, stems
from torhid.methods.auto.pool import Pool

_OWN_CONTEXT = 0.3
_FLOOR = 0.1
# A word whose uses are this often a hashtag is fully a subject.
_USUAL_TAGGING = 0.03
_CAPITALISED = r"(?:^|[^\w#＃@/])\p{Lu}\w*"


def _compact(matrix: csr_array) -> csr_array:
    indices = (each.astype(np.int32) for each in (matrix.indices, matrix.indptr))
    return csr_array((np.ones(matrix.nnz, np.float32), *indices), matrix.shape)


def focus(posts: csr_array, terms: csr_array) -> Floats:
    """Measure, in nats a word, how much better each term's own company predicts its posts than the pool does.

    `terms` says which posts have each term; where that is `posts` itself, a term is not its own company.
    """
    together = _compact(terms).T.tocsr() @ _compact(posts)
    frequency = np.bincount(posts.indices, minlength=posts.shape[1]) / max(posts.nnz, 1)
    company = terms.T @ (np.diff(posts.indptr) - float(terms is posts))
    # Each pair is judged without itself, so a pair seen once predicts nothing.
    repeated = np.flatnonzero(together.data > 1)
    term = np.repeat(np.arange(len(company)), np.diff(np.searchsorted(repeated, together.indptr)))
    count, other = together.data[repeated].astype(float), together.indices[repeated]
    if terms is posts:
        term, count, other = (each[term != other] for each in (term, count, other))
    lift = (count - 1) / (company[term] + 10) / frequency[other]
    gain = np.bincount(term, count * np.log1p(lift * _OWN_CONTEXT / (1 - _OWN_CONTEXT)), len(company))
    mean_gain: Floats = (gain + company * np.log(1 - _OWN_CONTEXT)) / (company + 1)
    return mean_gain.clip(0)


def namelike(pool: Pool) -> Floats:
    """Say how much each feature is written like a subject: as a hashtag, with a capital, and not short."""
    names, tokens = pool.lexicon.names, pool.tokens
    token_uses = np.bincount(tokens.codes, minlength=len(tokens.vocabulary))
    whole = pool.lexicon.whole(tokens.vocabulary).T
    uses = whole @ token_uses
    tagged = whole @ (token_uses * tokens.is_hashtag) / uses
    found = pool.posts.lazy().select(pl.col("text").str.extract_all(_CAPITALISED)).collect(engine="streaming")
    capitals = found["text"].explode().drop_nulls().value_counts()
    words = capitals.select(text.fold(pl.col("text").str.replace(r"^\W", ""))).to_series()
    capitalised = (
        np.bincount(positions(stems(words), names) + 1, capitals["count"], len(names) + 1)[1:] / uses
    )
    caseless = (names.str.contains(r"\p{L}") & ~names.str.contains(r"\p{Cased}")).to_numpy()
    marked = np.where(caseless, (1 + tagged) / 2, np.minimum(capitalised + tagged, 1))
    long = np.clip(np.maximum((names.str.len_bytes().to_numpy() - 1.0) / 4, 5 * tagged), 0, 1)
    likeness: Floats = (np.minimum(tagged / _USUAL_TAGGING, 1) + _FLOOR) * (marked**2 + _FLOOR) * long
    return likeness


def salience(pool: Pool, likeness: Floats) -> Floats:
    """Weigh each feature, so that an average post's features weigh 1 in all."""
    posts = pool.total(np.ones(len(pool)))
    focused = np.minimum(focus(pool.written, pool.written), 1) ** 1.25
    # Common terms have the surest rates, but one that is in nearly every post separates nothing.
    weights = focused * likeness * posts**0.7 * (1 - posts / len(pool)) ** 2
    scaled: Floats = weights / max((weights * posts).sum() / len(pool), 1e-12)
    return scaled
