"""Hashes that are the same in every process and release."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

#: Multiplying by it spreads a hash's bits, so that ``first * MIXER + second`` hashes a pair.
MIXER = np.uint64(0x9E3779B97F4A7C15)


def hash_strings(strings: pl.Series) -> NDArray[np.uint64]:
    """Hash each string. Polars' own hash may change between its versions."""
    values = strings.fill_null("").cast(pl.Binary).to_list()
    return np.fromiter(map(xxh3_64_intdigest, values), np.uint64, len(values))


def shuffle_keys(hashes: NDArray[np.uint64], random_state: int) -> NDArray[np.uint64]:
    """Return keys that sort hashed items into a seeded order, whatever order they came in."""
    keys = hashes ^ np.uint64(xxh3_64_intdigest(str(random_state).encode()))
    keys *= MIXER
    keys ^= keys >> np.uint64(32)
    keys *= np.uint64(0xD6E8FEB86659FD93)
    return keys


def lots(hashes: NDArray[np.uint64], random_state: int) -> NDArray[np.float32]:
    """Give each hashed item a seeded number from 0 up to 1."""
    return (shuffle_keys(hashes, random_state) >> np.uint64(40)).astype(np.float32) / np.float32(2**24)
