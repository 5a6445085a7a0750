"""From posts to a document-term matrix (Figueiredo 2018, sections 4.1.1 and 4.2)."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import Stemmer
from scipy.sparse import csr_array

MIN_LETTERS = 3
#: The stop words that fit the thesis's Table 4.2: those of Snowball's English list that the other
#: steps leave. They are a part of every saved model, so they never change. `torhid.stop_words` would also
#: drop "fire", "help" and "home".
_FUNCTION_WORDS = """about above after again against all and any are because been before being below between
both but cannot could did does doing down during each few for from further had has have having her here hers
herself him himself his how into its itself more most myself nor not off once only other ought our ours
ourselves out over own same she should some such than that the their theirs them themselves then there these
they this those through too under until very was were what when where which while who whom why with would you
your yours yourself yourselves"""


def preprocess(texts: pl.Series) -> pl.Series:
    """Apply the eight steps, and return each text's stems. Texts are UTF-8 already.

    As in Table 4.2, digits and apostrophes vanish, and other signs part words.

    >>> preprocess(pl.Series(["RT @dad2summit: Saving #babies isn't easy… https://t.co/x"])).to_list()
    [['dadsummit', 'save', 'babi', 'isnt', 'easi']]
    """
    word = pl.element()
    words = (
        texts.fill_null("")
        .str.replace_all(r"[\p{L}\p{M}’&&[:^ascii:]]", "")
        .str.replace_all(r"(?i)https?://[!-~]*", " ")
        .str.replace_all(r"[0-9']", "")
        .str.to_lowercase()
        .str.extract_all(r"[a-z]+")
        .list.filter(~word.is_in(_FUNCTION_WORDS.split()) & (word.str.len_bytes() >= MIN_LETTERS))
    )
    distinct = words.explode().drop_nulls().unique()
    stems = pl.Series(Stemmer.Stemmer("english").stemWords(distinct.to_list()), dtype=pl.String)
    return words.list.eval(word.replace(distinct, stems)).rename("stems")


def stems_of(posts: pl.DataFrame) -> pl.Series:
    """Preprocess each post's `text`, with the `tags` that a service keeps outside it."""
    written = pl.concat_str("text", pl.col("tags").list.join(" "), separator=" ", ignore_nulls=True)
    return preprocess(posts.select(written).to_series())


def terms_of(stems: pl.Series) -> list[str]:
    """List the distinct stems in alphabetical order."""
    return stems.explode().drop_nulls().unique().sort().to_list()


def term_matrix(stems: pl.Series, terms: Sequence[str]) -> csr_array:
    """Count these terms in each post. Other stems are passed over.

    >>> term_matrix(pl.Series([["babi", "nicu", "babi"], ["sleep"]]), ["babi", "nicu"]).toarray().tolist()
    [[2, 1], [0, 0]]
    """
    columns = pl.DataFrame({"stems": pl.Series(terms, dtype=pl.String)}).with_row_index("column")
    found = stems.rename("stems").to_frame().with_row_index("row").explode("stems").join(columns, on="stems")
    places = tuple(found[name].to_numpy().astype(np.int32) for name in ("row", "column"))
    return csr_array((np.ones(len(found), np.int32), places), shape=(len(stems), len(terms)))
