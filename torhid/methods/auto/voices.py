"""How much each post counts in learning, so that repetition and one loud account count for little."""

import numpy as np
import polars as pl

from torhid.copies import Wordings
from torhid.tokens import Floats, Mask


def weigh(keys: Wordings, authors: pl.Series, seeded: Mask, per_author: float) -> tuple[Floats, Floats]:
    """Return each post's number of copies, and its weight as a voice.

    Of exact copies, the first has all the weight. Near-copies share one post's weight, and an author's
    posts share that of a few.
    """
    whole, but_rarest, opening = keys
    posts = pl.DataFrame(
        {"whole": whole, "but": but_rarest, "opening": opening, "author": authors, "seeded": seeded}
    )
    posts = posts.with_row_index().with_columns(copies=pl.len().over("whole", "seeded"))
    distinct = posts.unique(["whole", "seeded"], keep="first", maintain_order=True).with_columns(
        alike=pl.max_horizontal(pl.len().over("but", "seeded"), pl.len().over("opening", "seeded"))
    )
    spoken = (1 / pl.col("alike")).sum().over("author", "seeded")
    distinct = distinct.with_columns(spoken=pl.when(pl.col("author").is_not_null()).then(spoken))
    # In an archive of a few accounts' timelines, every author is prolific and none is a spammer.
    usual = pl.col("spoken").filter(pl.col("author").is_first_distinct()).median().over("seeded")
    allowed = per_author * usual.clip(lower_bound=1)
    weight = (allowed / pl.col("spoken")).clip(upper_bound=1).fill_null(1) / pl.col("alike")
    weights = np.zeros(len(seeded))
    weights[distinct["index"].to_numpy()] = distinct.select(weight).to_series().to_numpy()
    return posts["copies"].to_numpy().astype(float), weights
