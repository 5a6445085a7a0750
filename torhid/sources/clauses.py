"""A query as a list of plain clauses, which every service can be asked for in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from torhid.errors import TorhidError
from torhid.query import And, Not, Or, Query, Term

MAX_CLAUSES = 1_000


@dataclass(frozen=True)
class Clause:
    """Posts with all of `wanted` and none of `unwanted`."""

    wanted: tuple[Term, ...]
    unwanted: tuple[Term, ...] = ()

    @property
    def query(self) -> Query:
        return And.of([*self.wanted, *map(Not, self.unwanted)])

    @property
    def key(self) -> str:
        """A name that does not depend on the order of the terms."""
        return " ".join(sorted([*map(str, self.wanted), *(f"-{term}" for term in self.unwanted)]))


def is_word(term: Term) -> bool:
    """Whether a term also matches its own hashtag."""
    return term.text[0] not in "#@" and term.text.replace("_", "").isalnum() and not term.text.isdigit()


def clauses(query: Query) -> list[Clause]:
    """Multiply a query out: a post matches it if it matches any clause.

    >>> from torhid.query import parse
    >>> [clause.key for clause in clauses(parse("(#flood OR river) -(sale OR #ad)"))]
    ['#flood -#ad -sale', '-#ad -sale river']
    """
    found = {}
    for signed in _expand(query, True):
        wanted, unwanted = (tuple(dict.fromkeys(t for t, s in signed if s is sign)) for sign in (True, False))
        if not wanted:
            raise TorhidError(
                f"No service can be asked only for what a post lacks, as {str(query)[:200]!r} does. "
                "Put a hashtag or a word beside each negation."
            )
        if set(wanted).isdisjoint(unwanted):
            clause = Clause(wanted, unwanted)
            found[clause.key] = clause
    return list(found.values())


def telltale(stored: Clause, asked: Sequence[Clause]) -> Term | None:
    """Find a term such that every post of the `asked` clauses which has it is a post of `stored` too.

    >>> from torhid.query import parse
    >>> stored, *asked = clauses(parse("(#flood river -#ad) OR (#yyc river -#ad)"))
    >>> print(telltale(stored, asked), telltale(stored, clauses(parse("#yyc river"))))
    #flood None
    """
    if not all(set(stored.unwanted) <= set(clause.unwanted) for clause in asked):
        return None
    open_terms = [term for term in stored.wanted if not all(term in clause.wanted for clause in asked)]
    return (open_terms or stored.wanted)[0] if len(open_terms) <= 1 else None


def _expand(query: Query, sign: bool) -> list[list[tuple[Term, bool]]]:
    if isinstance(query, Term):
        return [[(query, sign)]]
    if isinstance(query, Not):
        return _expand(query.operand, not sign)
    assert isinstance(query, And | Or)
    parts = [_expand(operand, sign) for operand in query.operands]
    is_any = isinstance(query, Or) is sign
    if (sum if is_any else prod)(map(len, parts)) > MAX_CLAUSES:
        raise TorhidError(
            f"The query has over {MAX_CLAUSES:,} alternatives, too many for a service. Split it."
        )
    if is_any:
        return [signed for part in parts for signed in part]
    return [[term for signed in chosen for term in signed] for chosen in product(*parts)]
