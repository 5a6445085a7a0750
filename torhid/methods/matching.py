"""The scorer of methods whose dataset is simply what a query matches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from torhid.archive import Part
from torhid.methods.contract import Scores
from torhid.query import Query, find_terms, parse
from torhid.tokens import Rows, Tokens


def matched_terms(query: Query, tokens: Tokens) -> pl.Series:
    """Name the query's terms that each post holds, or give null."""
    terms = list(dict.fromkeys(query.terms()))
    names = pl.Series([None] * len(tokens), dtype=pl.String)
    for term, rows in zip(terms, find_terms(terms, tokens), strict=True):
        names = names.scatter(rows, (names.gather(rows) + ", ").fill_null("") + term.text)
    return names


@dataclass(frozen=True)
class QueryScorer:
    """Scores 1 for a post that matches the query, and 0 for any other."""

    query: Query

    def score(self, part: Part) -> Scores:
        return self.query.mask(part.tokens).astype(np.float32)

    def explain(self, part: Part, rows: Rows) -> pl.Series:
        return matched_terms(self.query, part.tokens.take(rows)).fill_null("no term of the topic")

    def state(self) -> dict[str, Any]:
        return {"query": str(self.query)}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "QueryScorer":
        return cls(parse(state["query"]))
