"""Clauses in the grammar of X."""

from collections.abc import Sequence

import numpy as np

from torhid.archive import Archive
from torhid.errors import TorhidError
from torhid.query import Term
from torhid.sources.clauses import Clause, is_word


def write(clauses: Sequence[Clause], length: int, spare: Sequence[Term] = ()) -> tuple[str, int]:
    """Write as many clauses as fit in `length` characters, and say how many.

    A single clause that is too long loses negations, which can be applied to the posts afterwards. The
    `spare` terms are negated too, as far as there is room.

    >>> from torhid.query import parse
    >>> from torhid.sources.clauses import clauses
    >>> write(clauses(parse('#flood OR river -"for sale"')), 512)
    ('#flood OR ((river OR #river) -"for sale")', 2)
    """
    written = [_padded(" ".join(map(_wanted, clauses[0].wanted)), clauses[0].unwanted, length - 2)]
    if len(written[0]) > length:
        raise TorhidError(
            f"X takes queries of {length:,} characters, too few for {written[0][:80]}... Shorten it."
        )
    for clause in clauses[1:]:
        if len(_any([*written, _whole(clause)])) > length:
            break
        written.append(_whole(clause))
    query = _any(written)
    fuller = _padded(f"({query})", spare, length) if len(written) > 1 else _padded(query, spare, length)
    return (query if fuller == f"({query})" else fuller), len(written)


def unbarred(posts: Archive, clauses: Sequence[Clause]) -> Archive:
    """Apply the negations that did not fit. X is trusted on the rest: it sees quoted posts and links too."""
    barred = np.all([posts.mask(clause.unwanted) for clause in clauses], axis=0)
    return posts.take(np.flatnonzero(~barred))


def _whole(clause: Clause) -> str:
    return " ".join([*map(_wanted, clause.wanted), *map(_unwanted, clause.unwanted)])


def _any(written: Sequence[str]) -> str:
    return written[0] if len(written) == 1 else " OR ".join(f"({w})" if " " in w else w for w in written)


def _padded(query: str, unwanted: Sequence[Term], length: int) -> str:
    for negation in map(_unwanted, unwanted):
        if len(query) + 1 + len(negation) <= length:
            query += f" {negation}"
    return query


def _plain(term: Term) -> str:
    # Quotes keep a user's text from being read as an operator, such as place:x.
    bare = term.is_hashtag or term.text.removeprefix("@").replace("_", "").isalnum()
    return (
        term.text
        if bare and term.text not in ("and", "or")
        else '"{}"'.format(term.text.replace('"', " ").replace("\\", " "))
    )


def _wanted(term: Term) -> str:
    return f"({_plain(term)} OR #{term.text})" if is_word(term) else _plain(term)


def _unwanted(term: Term) -> str:
    return f"-{_plain(term)} -#{term.text}" if is_word(term) else f"-{_plain(term)}"
