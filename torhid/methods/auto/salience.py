"""How much a term says about what its post is about. This is learned from the sample, without the seed."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from torhid import text
from torhid.methods.auto.lexicon import positions, stems
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.tokens import Floats

_CAPITALISED = r"(?:^|[^\w#＃@/])\p{Lu}\w*"


def _thinned(posts: csr_array, most: int) -> csr_array:
    """Keep about `most` terms of a longer post, since pairs of terms grow with the square of its length."""
    lengths = np.diff(posts.indptr)
    kept = np.random.default_rng(0).random(posts.nnz) * np.repeat(lengths, lengths) < most
    starts = np.concatenate([[0], np.cumsum(kept)])[posts.indptr].astype(np.int32)
    return csr_array(
        (np.ones(starts[-1], np.float32), posts.indices[kept].astype(np.int32), starts), posts.shape
    )


def focus(sample: Sample, settings: AutoSettings) -> Floats:
    """Measure, in nats a word, how much better a term's own company predicts its posts than the sample."""
    posts = _thinned(sample.written, settings.terms_a_post)
    together = posts.T.tocsr() @ posts
    frequency = np.bincount(posts.indices, minlength=posts.shape[1]) / max(posts.nnz, 1)
    company = posts.T @ (np.diff(posts.indptr) - 1.0)
    # Each pair is judged without itself, so a pair seen once predicts nothing.
    repeated = np.flatnonzero(together.data > 1)
    term = np.repeat(np.arange(len(company)), np.diff(np.searchsorted(repeated, together.indptr)))
    count, other = together.data[repeated].astype(float), together.indices[repeated]
    term, count, other = (each[term != other] for each in (term, count, other))
    lift = (count - 1) / (company[term] + 10) / frequency[other]
    own = settings.own_context
    gain = np.bincount(term, count * np.log1p(lift * own / (1 - own)), len(company))
    mean_gain: Floats = (gain + company * np.log(1 - own)) / (company + 1)
    return mean_gain.clip(0)


def namelike(sample: Sample, settings: AutoSettings) -> Floats:
    """Say how much each term is written like a subject: as a hashtag, with a capital, and not short."""
    names, tokens = sample.lexicon.names, sample.tokens
    token_uses = np.bincount(tokens.codes, minlength=len(tokens.vocabulary))
    whole = sample.lexicon.whole(tokens.vocabulary).T
    uses = whole @ token_uses
    tagged = whole @ (token_uses * tokens.is_hashtag) / uses
    found = (
        sample.posts.lazy().select(pl.col("text").str.extract_all(_CAPITALISED)).collect(engine="streaming")
    )
    capitals = found["text"].explode().drop_nulls().value_counts()
    words = capitals.select(text.fold(pl.col("text").str.replace(r"^\W", ""))).to_series()
    capitalised = (
        np.bincount(positions(stems(words), names) + 1, capitals["count"], len(names) + 1)[1:] / uses
    )
    caseless = (names.str.contains(r"\p{L}") & ~names.str.contains(r"\p{Cased}")).to_numpy()
    marked = np.where(caseless, (1 + tagged) / 2, np.minimum(capitalised + tagged, 1))
    long = np.clip(np.maximum((names.str.len_bytes().to_numpy() - 1.0) / 4, 5 * tagged), 0, 1)
    least = settings.least_likeness
    likeness: Floats = (np.minimum(tagged / settings.usual_tagging, 1) + least) * (marked**2 + least) * long
    return np.where((names != "rt").to_numpy(), likeness, 0)


def salience(sample: Sample, likeness: Floats, settings: AutoSettings) -> Floats:
    """Weigh each term, so that an average post's terms weigh 1 in all."""
    posts = sample.posts_with
    focused = np.minimum(focus(sample, settings), 1)
    # Common terms have the surest rates, but one that is in nearly every post separates nothing.
    weights = focused * likeness * posts**settings.commonness * (1 - posts / len(sample)) ** 2
    scaled: Floats = weights / np.maximum(weights @ posts / len(sample), 1e-12)
    return scaled
