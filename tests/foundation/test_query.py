import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from torhid import TorhidError
from torhid.query import parse
from torhid.tokens import Tokens

seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)
POSTS = [
    "Bow River #Flood",
    "flood on the bow",
    "river #Gundam influencer",
    "緊急地震速報 COVID-19",
    "#地震速報 bow",
]
WORDS = ["a", "b", "#a", "c"]
expressions = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.tuples(st.just("-"), inner) | st.tuples(st.sampled_from(["AND", "OR"]), inner, inner),
    max_leaves=6,
)


def matches(query, posts=POSTS):
    return parse(query).mask(Tokens.of(pl.Series(posts))).nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("#flood", [0]),
        ("FLOOD", [0, 1]),
        ("#gun OR flu", []),
        ('"bow river"', [0]),
        ("“river flood”", [0]),
        ("bow river", [0]),
        ("bow -river", [1, 4]),
        ("river OR bow AND on", [0, 1, 2]),
        ("(river OR bow) on", [1]),
        ("-(river OR bow)", [3]),
        ("covid-19", [3]),
        ("地震速報", [3, 4]),
        ("震", [3]),
        (["#flood", "#gundam"], [0, 2]),
    ],
)
def test_matching(query, rows):
    assert matches(query) == rows


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "empty"),
        ("(a OR b", "not closed"),
        ("a)", "not opened"),
        ("a OR", "missing"),
        ('"a b', "quotation"),
        ("#a, #b", "commas"),
        ("#covid-19", "not a hashtag"),
        ("vaccin*", "wildcard"),
        ("a NOT b", "-term"),
        ("#a or #b", "OR in capitals"),
        ("(" * 500 + "a" + ")" * 500, "nested"),
        ("a " * 20_000, "limit"),
        (None, "YAML"),
    ],
)
def test_a_bad_query_names_its_fault(query, cause):
    with pytest.raises(TorhidError, match=re.escape(cause)):
        parse(query)


def written(expression):
    if isinstance(expression, str):
        return expression
    operator, *operands = expression
    return (
        f"-{written(operands[0])}" if operator == "-" else f"({f' {operator} '.join(map(written, operands))})"
    )


def holds(expression, words):
    if isinstance(expression, str):
        return expression in words or f"#{expression}" in words
    operator, *operands = expression
    values = [holds(each, words) for each in operands]
    return {"-": not values[0], "AND": all(values), "OR": any(values)}[operator]


@pytest.mark.slow
@seeded
@given(expressions, st.lists(st.lists(st.sampled_from(WORDS), max_size=3), min_size=1, max_size=8))
def test_a_query_means_its_boolean_expression_and_survives_printing(expression, posts):
    query = parse(written(expression))
    assert parse(str(query)) == query
    assert matches(query, list(map(" ".join, posts))) == [
        n for n, post in enumerate(posts) if holds(expression, post)
    ]


@pytest.mark.slow
@seeded
@given(st.text(st.sampled_from('ab#@ -()"地震.İ\nOR'), max_size=12))
def test_any_text_is_a_query_that_prints_back_or_a_clear_error(text):
    try:
        query = parse(text)
    except TorhidError as error:
        assert "query" in str(error)
    else:
        assert parse(str(query)) == query
