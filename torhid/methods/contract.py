"""What every method is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive import Archive, Part, Recording
from torhid.copies import Hashes
from torhid.methods.settings import Settings
from torhid.methods.spellings import Spelling
from torhid.query import NOTHING, Query
from torhid.tokens import Rows

if TYPE_CHECKING:
    import networkx as nx

Scores = NDArray[np.float32]
S = TypeVar("S", bound=Settings)
#: Above this share of posts with the seed, an archive was collected by that seed.
SATURATED = 0.75


@dataclass(frozen=True)
class GroupDecision:
    """A person's decision on a group of posts. It holds their wordings, so that it outlasts any refit.

    It leaves the seed's own posts alone, unless it is `with_seed`, as one on a subtopic is.
    """

    kept: bool
    packed: bytes
    with_seed: bool = False

    @classmethod
    def of(cls, kept: bool, wordings: Hashes, with_seed: bool = False) -> GroupDecision:
        return cls(kept, np.unique(wordings).astype("<u8").tobytes(), with_seed)

    @property
    def wordings(self) -> Hashes:
        """The sorted `torhid.copies.wording_keys` of the group's posts."""
        return np.frombuffer(self.packed, "<u8")


@dataclass(frozen=True)
class Request:
    """The user's seed and directions.

    The topic applies them to every method's scores and terms. A method may also learn from them.

    Attributes
    ----------
    seed, accept : Query
        Posts that match either are kept.
    exclude : Query
        Posts that match are left out, even with the seed.
    reject : Query
        Terms that are not listed and are no evidence for a post.
    labels : mapping of post id to bool
        People's decisions on single posts, which overrule all else.
    groups : mapping of name to GroupDecision
        Their decisions on groups of posts without the seed, and on subtopics.
    """

    seed: Query
    exclude: Query = NOTHING
    accept: Query = NOTHING
    reject: Query = NOTHING
    labels: Mapping[str, bool] = field(default_factory=dict)
    random_state: int = 0
    groups: Mapping[str, GroupDecision] = field(default_factory=dict)


class Scorer(Protocol):
    """A fitted model. It judges any posts, part by part, and can be pickled for another process."""

    def score(self, part: Part) -> Scores:
        """Score each post from 0 to 1. The default cut-off keeps 0.5 and above."""

    def explain(self, part: Part, rows: Rows) -> pl.Series:
        """Say in a few words what decided each of these posts."""

    def state(self) -> dict[str, Any]:
        """Return JSON values and numeric arrays from which `Method.restore` rebuilds the scorer."""


def ranking(terms: Sequence[str] = (), scores: Sequence[float] = (), **columns: Any) -> pl.DataFrame:
    """Make a table of terms, best first: folded tokens such as ``#flood``, ``river`` or ``bow river``."""
    return pl.DataFrame(
        {"term": pl.Series(terms, dtype=pl.String), "score": pl.Series(scores, dtype=pl.Float64), **columns}
    )


def too_few_posts(posts: int, method: str, needed: int) -> str:
    """Say why a method added nothing to the seed's posts."""
    return (
        f"Too few posts have the seed to learn from ({posts}; {method} needs {needed}), so only those are "
        "returned. Add seeds."
    )


class Meanings(NamedTuple):
    """The sentence `vectors` of some `rows` of the archive."""

    rows: Rows
    vectors: NDArray[np.float32]


@dataclass(frozen=True)
class Finding:
    """What a method found.

    Attributes
    ----------
    hashtags, keywords, broader : DataFrame
        Each a `ranking`. The topic drops the seed's own terms, adds counts and keeps other columns.
    network : DiGraph, optional
        For a method with a network of its own: nodes are terms, edges have a `weight`, and
        ``graph["weight_means"]`` says in words what that counts.
    details : dict
        The method's own intermediate results, for notebooks. They are not saved.
    spellings, meanings : optional
        The seed's spellings in the archive and some posts' vectors, if the method has them at hand.
    wider : ndarray
        The wordings of posts that a wider reading of the topic would add. They become one group.
    versions : dict
        What else the result depends on, for the study to record.
    revise : callable, optional
        A quick way to what `fit` would find for another request on the same posts. It may give None.
    """

    scorer: Scorer
    hashtags: pl.DataFrame = field(default_factory=ranking)
    keywords: pl.DataFrame = field(default_factory=ranking)
    broader: pl.DataFrame = field(default_factory=ranking)
    network: nx.DiGraph[str] | None = None
    notices: Sequence[str] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    spellings: Sequence[Spelling] | None = None
    meanings: Meanings | None = None
    wider: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    versions: Mapping[str, str] = field(default_factory=dict)
    revise: Callable[[Request], Finding | None] | None = None


@dataclass(frozen=True)
class Method(Generic[S]):
    """A way to find a topic. Pass one of your own to `torhid.expand` as its `method`.

    Attributes
    ----------
    name : str
        What studies and saved models record.
    fit : callable
        Learns from an archive, which it may scan. Its scorer is then run over that archive.
    restore : callable
        Rebuilds a scorer from its `state`.
    gather : callable, optional
        Learns from a live source, which it can only search. Its scorer is then run over the posts found.
    learns : bool
        Whether it needs a few seed posts, and a few others, to learn from.
    """

    name: str
    settings: type[S]
    fit: Callable[[Request, Archive, S], Finding]
    restore: Callable[[dict[str, Any]], Scorer]
    gather: Callable[[Request, Recording, S], Finding] | None = None
    learns: bool = True
