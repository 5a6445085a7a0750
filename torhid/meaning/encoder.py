"""From texts to vectors, each of which depends on its own text alone."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, lru_cache
from hashlib import file_digest
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64

from torhid.errors import TorhidError
from torhid.hashing import hash_strings
from torhid.meaning.files import TOKENIZER, folder_of, weights_in
from torhid.meaning.runtimes import Runtime, open_runtime
from torhid.progress import track
from torhid.stop_words import language_of
from torhid.tokens import Floats, Tokens

Vectors = NDArray[np.float32]

#: Raised whenever the same text and model would give another vector, so that stored ones are made again.
VECTORS_VERSION = 1
# Sentence models are trained on short passages. A longer post is the mean of passages from all over it.
_PASSAGE_PIECES = 126
_MOST_PASSAGES = 6
_REMEMBERED = 100_000
_TEXTS_A_JOB = 16
# A vocabulary for one language has some 30,000 pieces, and a multilingual one over 100,000.
_ONE_LANGUAGE = 100_000
# A model of one language knows this share of the words of posts in it.
_KNOWN_WORDS = 0.7


def prose(texts: pl.Series) -> pl.Series:
    """Write posts as the plain sentences that a model was trained on.

    >>> prose(pl.Series(["RT @ann: #PrayForBoston, says @NPRNews https://example.org/a"])).item()
    'Pray For Boston, says NPR News'
    """
    return (
        texts.fill_null("")
        .str.replace_all(r"(?i)https?://\S*|\S+\.[a-z]{2,6}/\S*|^(RT @\w+:? ?)+", " ")
        .str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
        .str.replace_all(r"(\p{Lu})(\p{Lu}\p{Ll}{2})", "$1 $2")
        .str.replace_all(r"[#＃@_\s]+", " ")
        .str.strip_chars()
    )


class Encoder:
    """A sentence model. Get one from `open_model`. It pickles as its name, for a cluster's workers.

    Attributes
    ----------
    name : str
        As the user gave it.
    fingerprint : str
        A checksum of the weights, which tells two models of one name apart.
    """

    def __init__(self, name: str) -> None:
        from tokenizers import Tokenizer

        self.name = name
        self._folder = folder_of(name)
        self._weights = weights_in(self._folder) or self._folder
        with self._weights.open("rb") as file:
            self.fingerprint = file_digest(file, xxh3_64).hexdigest()
        with self._loading():
            self._tokenizer = Tokenizer.from_file(str(self._folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._recent: OrderedDict[int, NDArray[np.float16]] = OrderedDict()
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return open_model, (self.name,)

    @property
    def is_multilingual(self) -> bool:
        return bool(self._tokenizer.get_vocab_size() > _ONE_LANGUAGE)

    def knows(self, words: pl.Series) -> NDArray[np.bool_]:
        """Say which words are whole in the model's vocabulary, as the common words of its language are."""
        return np.asarray((self.commonness(words) > 0) & (words.str.len_chars() > 1).to_numpy())

    def commonness(self, words: pl.Series) -> Floats:
        """Say how everyday each word is: 0 if the vocabulary lacks it, and more the earlier it is there."""
        spelled = self._tokenizer.encode_batch(words.to_list(), add_special_tokens=False)
        size = self._tokenizer.get_vocab_size() + 1
        places = np.array([each.ids[0] + 1 if len(each) == 1 else size for each in spelled], float)
        return np.asarray(np.log(size / places))

    def has_language_of(self, tokens: Tokens) -> bool:
        """Say whether these posts are in a language that the model has."""
        words = tokens.occurrences()
        words = words.filter(words["term"].str.contains(r"^\p{L}[\p{L}\p{M}]+$") & (words["term"] != "rt"))
        counts = words["count"].to_numpy()
        known = counts[self.knows(words["term"])].sum() / max(counts.sum(), 1)
        # English that is full of tickers or jargon has many unknown words too.
        least = _KNOWN_WORDS / 2 if language_of(tokens) == "en" else _KNOWN_WORDS
        return self.is_multilingual or words.is_empty() or known >= least

    def encode(self, texts: pl.Series) -> NDArray[np.float16]:
        """Return a vector of length 1 for each of these `prose` texts."""
        keys = hash_strings(texts).tolist()
        with self._lock:
            found = {key: self._recent[key] for key in keys if key in self._recent}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        found.update(zip(missing, self._run(list(missing.values())), strict=True))
        with self._lock:
            self._recent.update(found)
            while len(self._recent) > _REMEMBERED:
                self._recent.popitem(last=False)
        return np.array([found[key] for key in keys] or np.empty((0, self.size)), np.float16)

    @cached_property
    def size(self) -> int:
        """The length of a vector."""
        return len(self._vector(self._tokenizer.encode("").ids))

    @cached_property
    def _runtime(self) -> Runtime:
        with self._loading():
            return open_runtime(self._folder, self._weights)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except TorhidError:
            raise
        except Exception as error:
            raise TorhidError(
                f"Cannot run the sentence model in {self._folder} ({error}). If its files are damaged, "
                "delete them and download them again."
            ) from error

    def _run(self, texts: list[str]) -> list[NDArray[np.float16]]:
        if not texts or not self.size:
            return []
        spelled = [each.ids for each in self._tokenizer.encode_batch(texts)]
        jobs = [spelled[start : start + _TEXTS_A_JOB] for start in range(0, len(texts), _TEXTS_A_JOB)]
        threads = ThreadPoolExecutor(os.cpu_count())
        try:
            done = track(threads.map(self._vectors, jobs), "Reading posts", len(jobs), "batch")
            return [vector for job in done for vector in job]
        finally:
            threads.shutdown(cancel_futures=True)

    def _vectors(self, spelled: Sequence[list[int]]) -> list[NDArray[np.float16]]:
        return [self._vector(pieces) for pieces in spelled]

    def _vector(self, pieces: list[int]) -> NDArray[np.float16]:
        opening, *body, closing = pieces
        passages = np.array_split(np.array(body, int), max(1, -(-len(body) // _PASSAGE_PIECES)))
        chosen = np.linspace(0, len(passages) - 1, min(len(passages), _MOST_PASSAGES)).round().astype(int)
        total = np.sum([self._runtime([opening, *passages[each], closing]) for each in chosen], axis=0)
        vector: NDArray[np.float16] = (total / np.linalg.norm(total)).astype(np.float16)
        return vector


@lru_cache(maxsize=2)
def open_model(name: str) -> Encoder:
    """Open a model by its folder, or by its name on the Hugging Face hub."""
    return Encoder(name)
