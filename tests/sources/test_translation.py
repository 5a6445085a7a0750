import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sources.servers import invent
from sources.servers.x import matcher

from torhid.errors import TorhidError
from torhid.query import And, Not, Or, Term, parse
from torhid.sources import x_query
from torhid.sources.clauses import clauses
from torhid.tokens import Tokens

WORDS = ["a", "#a", "#b", "c", "d", "@e"]
TEXTS = [" ".join(word for bit, word in enumerate(WORDS) if n >> bit & 1) for n in range(64)]
TOKENS = Tokens.of(pl.Series(TEXTS))
QUERIES = st.recursive(
    st.sampled_from([*map(Term.of, WORDS), Term.of("c", "d")]),
    lambda inner: (
        inner.map(Not)
        | st.lists(inner, min_size=2, max_size=3).flatmap(lambda q: st.sampled_from([And.of(q), Or.of(q)]))
    ),
    max_leaves=7,
)


@pytest.mark.slow
@settings(derandomize=True, max_examples=150, deadline=None)
@given(QUERIES)
def test_a_query_means_the_same_in_clauses_and_on_x(rest):
    query = And.of([Or.of([Term.of("a"), Term.of("#b")]), rest])
    expected, found = query.mask(TOKENS).tolist(), clauses(query)
    assert Or.of(clause.query for clause in found).mask(TOKENS).tolist() == expected
    if found:
        assert list(map(matcher(x_query.write(found, 10**6)[0]), TEXTS)) == expected


@pytest.mark.parametrize("query", ["-#ad", "#flood OR -sale", " ".join(f"(a{n} OR b{n})" for n in range(30))])
def test_what_no_service_can_be_asked_is_refused(query):
    with pytest.raises(TorhidError, match=r"lacks|alternatives"):
        clauses(parse(query))


def test_text_never_becomes_an_operator():
    assert (
        x_query.write(clauses(parse('place_country:CA "or"')), 512)[0] == '"place_country:ca" ("or" OR #or)'
    )


@pytest.mark.slow
def test_a_query_too_long_for_x_is_split_and_filtered_here(serve):
    tags = [f"#floodwarning{n}" for n in range(80)]
    server = serve("x", invent([*tags, *(f"#river {tag}" for tag in tags[:-1]), "#river alone"]))
    assert len(server.open().search(tags)) == 159
    assert len(server.asked("/search/recent")) > 2
    found = server.open().search(And.of([parse("#river"), Not(parse(tags))]))
    assert found.to_polars()["text"].to_list() == ["#river alone"]
    with pytest.raises(TorhidError, match="512 characters"):
        server.open().search(" ".join(tags))
