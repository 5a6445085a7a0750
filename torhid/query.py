"""The query grammar that seeds, exclusions, searches and streams share.

``#tag`` matches that hashtag, and ``word`` the word or its hashtag. ``"a phrase"`` matches words in a row.
A space or ``AND`` binds tighter than ``OR``, ``-`` negates, and parentheses group.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import polars as pl

from torhid import text
from torhid.errors import TorhidError
from torhid.tokens import Mask, Rows, Tokens

MAX_LENGTH = 20_000
MAX_DEPTH = 50


class Query:
    """A parsed query. ``str(query)`` parses back to an equal one."""

    def terms(self, negated: bool = False) -> Iterator[Term]:
        """Yield the terms that the query asks for or, with `negated`, rules out."""
        raise NotImplementedError

    def _evaluate(self, found: dict[Term, Rows], size: int) -> Mask:
        raise NotImplementedError

    def mask(self, tokens: Tokens) -> Mask:
        """Say which posts match."""
        return next(masks([self], tokens))


@dataclass(frozen=True)
class Term(Query):
    """A hashtag, mention, word or phrase: folded `tokens` in a row, and the `text` that stands for them."""

    tokens: tuple[str, ...]
    text: str = field(compare=False)

    @classmethod
    def of(cls, *tokens: str) -> Term:
        """Make the term for tokens that are already folded."""
        return cls(tokens, " ".join(tokens))

    @classmethod
    def named(cls, name: str) -> Term:
        """Make the term that a table lists under this name, such as ``#flood`` or ``bow river``."""
        if name.isascii():
            return cls.of(*name.lower().split(" "))
        # A table shows a word as people write it, as in Straße.
        return cls.of(*pl.select(text.fold(pl.lit(pl.Series(name.split(" "))))).to_series())

    @property
    def is_hashtag(self) -> bool:
        return len(self.tokens) == 1 and self.text.startswith("#")

    def terms(self, negated: bool = False) -> Iterator[Term]:
        if not negated:
            yield self

    def _evaluate(self, found: dict[Term, Rows], size: int) -> Mask:
        mask = np.zeros(size, bool)
        mask[found[self]] = True
        return mask

    def __str__(self) -> str:
        return f'"{self.text}"' if re.search(r"[\s()]|^-|^(and|or|not)$", self.text) else self.text


@dataclass(frozen=True)
class Not(Query):
    operand: Query

    def terms(self, negated: bool = False) -> Iterator[Term]:
        return self.operand.terms(not negated)

    def _evaluate(self, found: dict[Term, Rows], size: int) -> Mask:
        return ~self.operand._evaluate(found, size)

    def __str__(self) -> str:
        return f"-{self.operand}" if isinstance(self.operand, Term) else f"-({self.operand})"


@dataclass(frozen=True)
class _Group(Query):
    operands: tuple[Query, ...]

    @classmethod
    def of(cls, operands: Iterable[Query]) -> Query:
        """Join queries, without needless nesting or repeats."""
        distinct = tuple(dict.fromkeys(inner for each in operands for inner in cls.members(each)))
        return distinct[0] if len(distinct) == 1 else cls(distinct)

    @classmethod
    def members(cls, query: Query) -> tuple[Query, ...]:
        """Return the operands of a group of this kind, or else the query itself."""
        return query.operands if isinstance(query, cls) else (query,)

    def terms(self, negated: bool = False) -> Iterator[Term]:
        for operand in self.operands:
            yield from operand.terms(negated)


class And(_Group):
    def _evaluate(self, found: dict[Term, Rows], size: int) -> Mask:
        mask = np.ones(size, bool)
        for operand in self.operands:
            mask &= operand._evaluate(found, size)
        return mask

    def __str__(self) -> str:
        return " ".join(f"({each})" if isinstance(each, Or) else str(each) for each in self.operands)


class Or(_Group):
    """Any of the operands. With none, it matches no post."""

    def _evaluate(self, found: dict[Term, Rows], size: int) -> Mask:
        mask = np.zeros(size, bool)
        for operand in self.operands:
            mask |= operand._evaluate(found, size)
        return mask

    def __str__(self) -> str:
        return " OR ".join(f"({each})" if isinstance(each, And) else str(each) for each in self.operands)


NOTHING = Or(())
QueryLike = Query | str | Iterable[Query | str]


def parse(query: QueryLike) -> Query:
    """Parse a query. Several are ORed.

    >>> str(parse(['#Flood AND -"flash sale"', "Calgary"]))
    '(#flood -"flash sale") OR calgary'
    """
    if isinstance(query, Query):
        return query
    if isinstance(query, str):
        return _parse_text(query)
    if isinstance(query, Iterable):
        return Or.of(map(parse, query))
    advice = ' In a YAML file, put a hashtag in quotes: "#tag".' if query is None else ""
    raise TorhidError(f"A query is text such as #tag or a word, not {query!r}.{advice}")


_QUOTES = '"“”„«»'
_SYMBOL = re.compile(rf"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]?|[()]|-|[^\s(){_QUOTES}]+")


@lru_cache(maxsize=4096)
def _parse_text(query: str) -> Query:
    if len(query) > MAX_LENGTH:
        raise TorhidError(f"The query has {len(query):,} characters; the limit is {MAX_LENGTH:,}.")
    if not query.strip():
        raise TorhidError("The query is empty. In a shell, put a hashtag in quotes: '#tag'.")
    symbols = _SYMBOL.findall(query)[::-1]

    def fail(problem: str) -> TorhidError:
        return TorhidError(f"Cannot read the query {query[:200]!r}: {problem}.")

    def alternatives(depth: int) -> Query:
        found = [conjunction(depth)]
        while symbols and symbols[-1] == "OR":
            symbols.pop()
            found.append(conjunction(depth))
        return Or.of(found)

    def conjunction(depth: int) -> Query:
        found = [operand(depth)]
        while symbols and symbols[-1] not in ("OR", ")"):
            if symbols[-1] == "AND":
                symbols.pop()
            found.append(operand(depth))
        return And.of(found)

    def operand(depth: int) -> Query:
        if depth > MAX_DEPTH:
            raise fail(f"it is nested more than {MAX_DEPTH} deep")
        if not symbols:
            raise fail("a term is missing at its end")
        symbol = symbols.pop()
        if symbol == "-":
            return Not(operand(depth + 1))
        if symbol == "(":
            inner = alternatives(depth + 1)
            if not symbols:
                raise fail("a parenthesis is not closed")
            symbols.pop()
            return inner
        return _checked_term(symbol, fail)

    parsed = alternatives(0)
    if symbols:
        raise fail("a parenthesis is closed but not opened")
    return parsed


def _checked_term(symbol: str, fail: Callable[[str], TorhidError]) -> Term:
    """Read a word, hashtag or phrase, or raise `fail` of what is wrong with it."""
    if symbol in ("AND", "OR", ")"):
        raise fail(f"a term is missing before {symbol}")
    if symbol.upper() == "NOT":
        raise fail(f"write -term in place of {symbol} term, or put the word in quotes")
    if symbol.upper() in ("AND", "OR"):
        raise fail(f"write {symbol.upper()} in capitals, or put the word in quotes")
    if symbol[0] in _QUOTES:
        if len(symbol) == 1 or symbol[-1] not in _QUOTES:
            raise fail("a quotation mark is not closed")
    elif symbol.endswith(",") or re.search(r",[#＃]", symbol):
        raise fail("join terms with OR for any of them or AND for all, not with commas")
    elif "*" in symbol or re.match(r"(from|to|lang|is|has|url|since|until):", symbol):
        raise fail(f"{symbol} uses a wildcard or an operator that queries here do not have")
    # Weibo writes a hashtag as #topic#.
    term = _term(re.sub(r"^([#＃][^#＃]+)[#＃]$", r"\1", symbol.strip(_QUOTES)))
    if not term.tokens:
        raise fail(f"{symbol} holds no word or hashtag")
    if symbol[0] in "#＃" and not (term.is_hashtag and term.tokens[0][0] == "#"):
        raise fail(f"{symbol} is not a hashtag, which has a letter and no punctuation; try it in quotes")
    return term


def _term(written: str) -> Term:
    words = pl.Series("word", written.split(), pl.String).to_frame().select(text.fold(pl.col("word")))
    folded = " ".join(words["word"])
    tokens, again = map(tuple, Tokens.of(pl.Series([written, folded])).lists().to_list())
    # Folding can move the end of a token, as when a letter that no handle may hold becomes one that it may.
    return Term(tokens, tokens[0] if len(tokens) == 1 else folded if again == tokens else written)


def matched_tokens(*queries: Query) -> list[str]:
    """List the tokens that the queries ask for. A word stands for its hashtag too."""
    tokens = [token for query in queries for term in query.terms() for token in term.tokens]
    return [form for token in tokens for form in _forms(token)]


def plain_terms(query: Query) -> list[Term]:
    """List the query's alternatives that are single terms, which every service can negate."""
    return [each for each in Or.members(query) if isinstance(each, Term)]


def bare_names(*queries: Query) -> list[str]:
    """List the terms that the queries ask for, each hashtag without its sign."""
    return [term.text.removeprefix("#") for query in queries for term in query.terms()]


def _forms(token: str) -> list[str]:
    return [token] if token[0] in "#@" else [token, f"#{token}"]


def masks(queries: Sequence[Query], tokens: Tokens) -> Iterator[Mask]:
    """Say which posts match each query, in one pass over the tokens."""
    terms = list({term for query in queries for term in (*query.terms(), *query.terms(negated=True))})
    found = dict(zip(terms, find_terms(terms, tokens), strict=True))
    return (query._evaluate(found, len(tokens)) for query in queries)


def find_terms(terms: Sequence[Term], tokens: Tokens) -> list[Rows]:
    """Return the sorted rows of the posts that hold each term, in one pass over the tokens."""
    if not terms:
        return []
    spellings = [_spellings(term) for term in terms]
    codes = _codes_of({token for ways in spellings for way in ways for token in way}, tokens.vocabulary)
    opens = np.zeros(len(tokens.vocabulary), bool)
    opens[[code for ways in spellings for way in ways for code in codes[way[0]]]] = True
    positions = np.flatnonzero(opens.take(tokens.codes))
    positions = positions[np.argsort(tokens.codes[positions], kind="stable")]
    sorted_codes = tokens.codes[positions]

    def rows_of(way: tuple[str, ...]) -> Rows:
        wanted = np.array(codes[way[0]], np.int32)
        bounds = zip(
            sorted_codes.searchsorted(wanted), sorted_codes.searchsorted(wanted, "right"), strict=True
        )
        starts = np.concatenate([positions[:0], *(positions[low:high] for low, high in bounds)])
        for step, token in enumerate(way[1:], 1):
            starts = starts[np.isin(tokens.codes.take(starts + step, mode="clip"), codes[token])]
        rows = tokens.rows_at(starts)
        return rows[starts + len(way) <= tokens.offsets[rows + 1]]

    # A stream's batch lacks most of the terms that are followed.
    present = ([way for way in ways if all(codes[token] for token in way)] for ways in spellings)
    return [
        _sorted_distinct(np.concatenate(list(map(rows_of, ways)))) if ways else positions[:0]
        for ways in present
    ]


def _sorted_distinct(rows: Rows) -> Rows:
    rows = np.sort(rows, kind="stable")
    return rows[np.diff(rows, prepend=-1) > 0]


def _spellings(term: Term) -> list[tuple[str, ...]]:
    # A word of a script without spaces is several tokens, but its hashtag is one.
    is_split_word = len(term.tokens) > 1 and " " not in term.text
    return [term.tokens, (f"#{term.text}",)] if is_split_word else [term.tokens]


def _codes_of(wanted: set[str], vocabulary: pl.Series) -> dict[str, list[int]]:
    forms = {token: _forms(token) for token in wanted}
    known = vocabulary.is_in([form for each in forms.values() for form in each]).arg_true()
    code_of = dict(zip(vocabulary.gather(known), known, strict=True))
    codes = {token: [code_of[form] for form in each if form in code_of] for token, each in forms.items()}
    # One character of a script without spaces is found inside the pairs that such text is cut into.
    for character in (token for token in wanted if len(token) == 1):
        if pl.Series([character]).str.contains(text.UNSPACED).item():
            inside = vocabulary.str.contains(character, literal=True) & ~vocabulary.str.starts_with("#")
            codes[character] += inside.arg_true().to_list()
    return codes
