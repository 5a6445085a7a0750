"""A Boolean query that stands for a topic in another collector."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.copies import first_copies
from torhid.errors import TorhidError
from torhid.methods.contract import Request
from torhid.names import outside_names
from torhid.query import And, Not, Or, Query, Term, bare_names
from torhid.stop_words import stop_words_of_any_language
from torhid.text import is_fragment
from torhid.tokens import Mask, Rows, Tokens
from torhid.topic.written import as_written, forms_in
from torhid.wording import MARKERS

# The commonest words of the kept posts that are tried alone and in pairs, beside the listed terms.
_COMMON_WORDS = 24
_SAMPLE = 5_000
# Precision counts double: a collector has no filter after the query.
_RECALL_WEIGHT = 0.5
_LEAST_GAIN = 0.0005
_MOST_ADDED = 15


@dataclass(frozen=True)
class TopicQuery:
    """A query's `text`, the `posts` of the archive that it matches, and how those agree with the topic's.

    One that is not `tested` reaches beyond the archive, and its `precision` and `recall` are NaN.
    """

    text: str
    precision: float
    recall: float
    posts: int
    tested: bool = True

    def __str__(self) -> str:
        return self.text


def _written(clauses: Sequence[Query], exclude: Query) -> Query:
    # X cannot negate a group, so each exclusion stands alone.
    return And.of([Or.of(clauses), *map(Not, Or.members(exclude))])


def _candidates(archive: Archive, terms: list[Term], paired: int) -> tuple[list[Query], list[Rows]]:
    """List each term, then each pair of the first `paired` terms, and the rows that each of those matches."""
    candidates: list[Query] = list(terms)
    holders = archive.rows_matching(terms)
    for one, other in combinations(range(paired), 2):
        candidates.append(And.of([terms[one], terms[other]]))
        holders.append(np.intersect1d(holders[one], holders[other], assume_unique=True))
    return candidates, holders


def _usable(listed: Sequence[str], request: Request) -> list[Term]:
    """Leave out the terms with a retweet mark, and those that were rejected as a word or as a hashtag."""
    named = [Term.named(name) for name in listed if set(MARKERS).isdisjoint(name.removeprefix("#").split())]
    rejected = bare_names(request.reject)
    return [each for each in named if each.text.removeprefix("#") not in rejected]


def _common_words(archive: Archive, rows: Mask, request: Request) -> list[Term]:
    texts = archive.read(["text"], archive.shuffled(np.flatnonzero(rows), limit=_SAMPLE))["text"]
    # A query gets published, so it must not hold a piece of someone's address.
    tokens = Tokens.of(outside_names(texts))
    # The words of one viral post would find its copies here, and strays anywhere else.
    tokens = tokens.take(first_copies(tokens))
    overall = archive.tokens(archive.shuffled()[:_SAMPLE])
    usual = dict(zip(overall.vocabulary, np.bincount(overall.codes).tolist(), strict=True))
    unfit = {*stop_words_of_any_language(), *MARKERS, *(term.text for term in request.reject.terms())}
    unfit |= set(tokens.vocabulary.filter(is_fragment(tokens.vocabulary)))
    merit = {
        word: uses * np.log(uses / len(tokens) / ((usual.get(word, 0) + 1) / len(overall)))
        for word, uses in zip(tokens.vocabulary, np.bincount(tokens.codes).tolist(), strict=True)
        if word.isalpha() and word not in unfit
    }
    return [Term.of(word) for word in sorted(merit, key=lambda word: (-merit[word], word))[:_COMMON_WORDS]]


def _check_length(max_length: int, least: int) -> None:
    if not isinstance(max_length, int) or max_length < least:
        raise TorhidError(
            f"max_length must be a whole number of at least {least}, the length of the seed's query."
        )


def widen(archive: Archive, request: Request, terms: pl.DataFrame, max_length: int) -> TopicQuery:
    """Add to the seed the hashtags and phrases with the highest estimated `specificity`, while they fit."""
    forms = forms_in(archive, np.arange(len(archive)), _SAMPLE)
    clauses = [request.seed, request.accept]

    def text(clauses: Sequence[Query]) -> str:
        return str(as_written(_written(clauses, request.exclude), forms))

    _check_length(max_length, len(text(clauses)))
    worth = terms.filter(pl.col("term").str.contains("[# ]"))
    for name in worth.sort("specificity", descending=True, maintain_order=True)["term"].head(_MOST_ADDED):
        if len(text([*clauses, Term.named(name)])) <= max_length:
            clauses.append(Term.named(name))
    posts = archive.count(_written(clauses, request.exclude))
    return TopicQuery(text(clauses), np.nan, np.nan, posts, tested=False)


def compose(
    archive: Archive, kept: Mask, request: Request, listed: Sequence[str], max_length: int
) -> TopicQuery:
    """Start from the seed, and add the clause that helps most for its length until none fits or helps."""
    clauses = [request.seed, request.accept]
    matched = archive.mask(_written(clauses, request.exclude))
    # Another collector does not fold words as torhid does, so it must be given them as people write them.
    forms: dict[str, str] = {}
    for among in (archive.mask(request.exclude), matched, kept & ~matched):
        forms |= forms_in(archive, np.flatnonzero(among), _SAMPLE)

    def length(clauses: Sequence[Query]) -> int:
        return len(str(as_written(_written(clauses, request.exclude), forms)))

    _check_length(max_length, length(clauses))
    common = _common_words(archive, kept & ~matched, request)
    terms = list(dict.fromkeys([*common, *_usable(listed, request)]))
    if terms:
        candidates, holders = _candidates(archive, terms, len(common))
        taken = matched | archive.mask(request.exclude)
        right, size = (matched & kept).sum(), matched.sum()
        wanted = _RECALL_WEIGHT**2 * kept.sum()
        cost = np.array([len(f" OR {each}") + 2 * isinstance(each, And) for each in candidates])
        while True:
            holders = [rows[~taken[rows]] for rows in holders]
            hits, added = np.array([[kept[rows].sum(), len(rows)] for rows in holders]).T
            gain = (right + hits) / (wanted + size + added) - right / (wanted + size)
            ranked = (each for each in np.argsort(-gain / cost, kind="stable") if gain[each] > _LEAST_GAIN)
            fitting = (each for each in ranked if length([*clauses, candidates[each]]) <= max_length)
            if (best := next(fitting, None)) is None:
                break
            clauses.append(candidates[best])
            taken[holders[best]] = True
            right, size = right + hits[best], size + added[best]
    query = _written(clauses, request.exclude)
    matched = archive.mask(query)
    agreed, posts = int((matched & kept).sum()), int(matched.sum())
    precision, recall = agreed / max(1, posts), agreed / max(1, int(kept.sum()))
    return TopicQuery(str(as_written(query, forms)), precision, recall, posts)
