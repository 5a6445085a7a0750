import polars as pl
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from torhid.text import is_hashtag, pieces
from torhid.tokens import Tokens

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
tags = st.text(st.sampled_from("abZ9_éßİж地震กั่टी"), min_size=1, max_size=8).map(lambda rest: f"x{rest}")


def tokens(*texts):
    return Tokens.of(pl.Series(texts, dtype=pl.String)).lists().to_list()


def extract_hashtags(text):
    written = pl.select(piece=pieces(pl.lit(text)).explode()).filter(is_hashtag(pl.col("piece")))
    return [tag[1:] for tag in written["piece"]]


def test_every_conformance_case_of_twitter_text(real_formats):
    suites = yaml.safe_load((real_formats / "hashtags" / "extract.yml").read_text(encoding="utf-8"))["tests"]
    cases = [case for name, suite in suites.items() if name.startswith("hashtags") for case in suite]
    assert len(cases) == 76
    for case in cases:
        expected = [each if isinstance(each, str) else each["hashtag"] for each in case["expected"]]
        assert extract_hashtags(case["text"]) == expected, case["description"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#İZMİR #İzmir #izmir #IŞIK #ışık", ["#izmir"] * 3 + ["#işik"] * 2),
        ("#STRASSE #Straße ＃ｓｔｒａｓｓｅ", ["#strasse"] * 3),
        ("#año #ano", ["#año", "#ano"]),
        ("#टीकाकरण आज", ["#टीकाकरण", "आज"]),
        ("避難して ＃地震", ["避難", "難し", "して", "#地震"]),
        ("a#b #1 #️⃣ https://example.org/#top", ["a", "b", "1"]),
        ("RT @odile: Saturday #FluSh…", ["rt", "@odile", "saturday"]),
        ("Saturday #FluShot…", ["saturday", "#flushot"]),
        ("@my-name.example.org hi", ["@my-name.example.org", "hi"]),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == [expected]


@pytest.mark.slow
@seeded
@given(st.lists(st.tuples(st.sampled_from([" ", "\n", " (", "。", " ✌"]), st.sampled_from("#＃"), tags)))
def test_written_hashtags_come_back_whole(written):
    assert extract_hashtags("".join(map("".join, written))) == [tag for _, _, tag in written]


@pytest.mark.slow
@seeded
@given(st.lists(st.none() | st.text(max_size=30), max_size=6))
def test_a_post_has_the_same_tokens_alone_as_among_others(texts):
    assert tokens(*texts) == [tokens(text)[0] for text in texts]


@pytest.mark.slow
@seeded
@given(tags)
def test_a_folded_hashtag_is_itself_that_hashtag(tag):
    [[folded]] = tokens(f"#{tag}")
    assert tokens(folded) == [[folded]]
