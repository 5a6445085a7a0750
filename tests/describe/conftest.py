"""A file collected by #rivertown: three subtopics, two changes over time, a bot and a pasted block."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import torhid

START = datetime(2026, 3, 1, tzinfo=UTC)
WORDS = {
    "roads": "bridge closed traffic detour highway bus drivers lane avenue commute tunnel parking",
    "gifts": "donate money charity fundraiser blankets donations relief cheque pledge appeal clothes funds",
    "pets": "dog cat kennel rescue puppy vet horses animals kitten leash paws collar",
}
TAGS = {"roads": "#rivertownroads", "gifts": "#rivertownhelps", "pets": "#rivertownpets"}
BLOCK = ["#followme", "#likeforlike", "#bestdeal", "#shopnow", "#bigsale", "#clickhere"]


def invent(seed=0, posts=600):
    chance, rows = random.Random(seed), []

    def add(kind, words, author, day):
        when = START + timedelta(days=day)
        rows.append((f"{kind}-{len(rows)}", " ".join(words), when, author, kind))

    def some(kind, count):
        return chance.sample(WORDS[kind].split(), count)

    for number in range(posts):
        kind, day = list(WORDS)[number % 3], chance.uniform(0, 20)
        extras = {
            "sandbags": day < 6 and chance.random() < 0.5,
            "insurance claims": day >= 14 and chance.random() < 0.5,
            TAGS[kind]: chance.random() < 0.2,
            "#news": chance.random() < 0.03,
            "@town_hall": chance.random() < 0.1,
            "https://www.gazette.example/story": chance.random() < 0.05,
        }
        words = [*some(kind, 7), "#rivertown", *(each for each, has in extras.items() if has)]
        # With so few words, some posts would otherwise be copies by chance.
        add(kind, [f"note{number}", *chance.sample(words, len(words))], f"person{chance.randrange(400)}", day)
    for _ in range(60):
        words = [*some("roads", 6), "more at the wire #rivertown #wirealert @wire_desk"]
        add("template", words, None, chance.uniform(0, 20))
    for _ in range(80):
        add("block", [*some("gifts", 4), "#rivertown", *chance.sample(BLOCK, 5)], None, chance.uniform(0, 20))
    for number in range(40):
        add("retweet", ["RT @person1:", rows[0][1]], f"fan{number}", 19)
    return pl.DataFrame(rows, ["id", "text", "created_at", "author", "planted"], orient="row")


@pytest.fixture(scope="session")
def posts():
    return invent()


@pytest.fixture(scope="session")
def topic(posts):
    return torhid.expand("#rivertown", posts, model=None)


@pytest.fixture(scope="session")
def subtopics(topic):
    return topic.subtopics(3)
