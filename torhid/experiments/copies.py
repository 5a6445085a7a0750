"""Which posts repeat one another, so that no copy of a test post is used for training."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive import Archive
from torhid.hashing import hash_strings

# Retweets are often cut short, so only a post's opening is compared.
_OPENING_WORDS = 12


def copy_keys(archive: Archive) -> NDArray[np.uint64]:
    """Give each post a key that it shares with its copies and retweets, whatever their links and mentions."""
    word = pl.element()
    words = archive.tokens().lists().list.filter(~word.str.starts_with("@") & (word != "rt"))
    return hash_strings(words.list.head(_OPENING_WORDS).list.join(" "))
