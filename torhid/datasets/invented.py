"""The bundled sample: posts invented from the script in ``invented.toml``."""

import re
import tomllib
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

import polars as pl

from torhid.archive import Archive
from torhid.datasets.corpus import Corpus, CorpusTask, as_topics
from torhid.posts import INVENTED

T = TypeVar("T")
#: A topic's entry in the script.
Script = dict[str, Any]

RETWEETS = 0.12
_BIRDS = "heron wren finch robin swift plover egret lark crane tern ibis raven owl kite dove rook"
_AUTHORS = [f"sample_{bird}{number}" for number in range(1, 200) for bird in _BIRDS.split()]
_CHOICE = re.compile(r"(\[[^\]]*\]|\{\w+\})")
_OPINIONS = {"positive": "{praise}", "negative": "{scorn}", "neutral": "{shrug}"}


def sample() -> Archive:
    """Return 20,000 invented posts, on which everything runs offline. They are evidence of nothing.

    Try the seeds #preterm, #cerebralpalsy, #guncontrol, #XboxE3 and #PlayStationE3.

    >>> sample()
    Archive of 20,000 invented posts from 2018-05-18 to 2018-06-15
    """
    return sample_corpus().archive


def sample_corpus() -> Corpus:
    """Return the posts of `sample` with what they were written to be.

    Labels: `topics`, and for posts about games their `sentiment`.
    """
    return Corpus.of("sample", *_written(), "invented by torhid's seeded generator", "MIT; not evidence")


class _Post(NamedTuple):
    text: str
    second: float
    author: str
    topic: str | None
    sentiment: str | None = None
    is_retweet: bool = False


@cache
def _written() -> tuple[pl.DataFrame, tuple[CorpusTask, ...]]:
    script = tomllib.loads(Path(__file__).with_name("invented.toml").read_text(encoding="utf-8"))
    writer = _Writer(script)
    posts = [post for name, topic in script["topics"].items() for post in writer.posts(topic, name)]
    posts += [*writer.posts(script["chatter"], None), *writer.spam(script["spam"])]
    columns = pl.DataFrame(dict(zip(_Post._fields, zip(*posts, strict=True), strict=True)))
    table = columns.sort("second", maintain_order=True).select(
        pl.exclude("second", "topic"),
        as_topics(pl.col("topic")),
        id=pl.format("sample-{}", pl.int_range(pl.len()).cast(pl.String).str.zfill(5)),
        created_at=pl.from_epoch(pl.col("second").cast(pl.Int64)).dt.replace_time_zone("UTC"),
        lang=pl.lit("en"),
        platform=pl.lit(INVENTED),
    )
    return table, tuple(
        CorpusTask(name, each["seed"]) for name, each in script["topics"].items() if "seed" in each
    )


@cache
def _zipf(size: int) -> list[float]:
    return list(accumulate(1 / (rank + 2) for rank in range(size)))


@cache
def _entries(listed: str) -> list[str]:
    return listed.split("|")


@cache
def _parsed(line: str) -> tuple[str, list[tuple[str | list[str], str]]]:
    """Cut a line into its start and its choices (a list's name, or options), each with the text after it."""
    start, *pieces = _CHOICE.split(line)
    choices = [each[1:-1] if each[0] == "{" else each[1:-1].split("/") for each in pieces[::2]]
    return start, list(zip(choices, pieces[1::2], strict=True))


class _Writer:
    def __init__(self, script: Script) -> None:
        # Of Python's generator, only `random` is promised to give the same numbers in every release.
        self.random = Random(2018).random
        self.lists = {name: _entries(entries) for name, entries in script["lists"].items()}
        self.since, self.until = script["since"].timestamp(), script["until"].timestamp()

    def any_of(self, options: Sequence[T]) -> T:
        return options[int(self.random() * len(options))]

    def likely_of(self, options: Sequence[T]) -> T:
        bounds = _zipf(len(options))
        return options[bisect(bounds, self.random() * bounds[-1])]

    def fill(self, line: str) -> str:
        text, choices = _parsed(line)
        for options, following in choices:
            chosen = self.likely_of(self.lists[options]) if isinstance(options, str) else self.any_of(options)
            text += (self.fill(chosen) if "{" in chosen or "[" in chosen else chosen) + following
        return text

    def posts(self, topic: Script, name: str | None) -> Iterator[_Post]:
        regulars = [self.any_of(_AUTHORS) for _ in range(topic["posts"] // 5)]
        originals: list[_Post] = []
        for _ in range(topic["posts"]):
            author = self.likely_of(regulars) if self.random() < 0.6 else self.any_of(_AUTHORS)
            if len(originals) > 50 and self.random() < RETWEETS:
                yield self.retweet(self.likely_of(originals), author)
            else:
                originals.append(self.original(topic, name, author))
                yield originals[-1]

    def spam(self, spammer: Script) -> Iterator[_Post]:
        for _ in range(spammer["posts"]):
            text = f"{self.fill(self.any_of(spammer['lines']))} {self.link()}"
            yield _Post(text, self.moment(spammer)[0], spammer["author"], None)

    def retweet(self, post: _Post, author: str) -> _Post:
        second = post.second + self.random() ** 3 * min(6 * 3600, self.until - post.second)
        return post._replace(
            text=f"RT @{post.author}: {post.text}", second=second, author=author, is_retweet=True
        )

    def original(self, topic: Script, name: str | None, author: str) -> _Post:
        second, shift = self.moment(topic)
        tags, sentiment = [], None
        if "subjects" in topic:
            subject, tag, approval = self.likely_of(topic["subjects"])
            opinion = "positive" if self.random() < approval + shift else "negative"
            sentiment = "neutral" if self.random() < 0.3 else opinion
            self.lists |= {"subject": [subject], "verdict": [_OPINIONS[sentiment]]}
            tags += [tag] * (self.random() < 0.55)
        text = self.sentences(topic)
        words = [text, *dict.fromkeys(self.hashtags(topic, text) + tags)]
        if self.random() < 0.07:
            words.insert(0, f"@{self.likely_of(_AUTHORS)}")
        if self.random() < 0.15:
            words.append(self.link())
        return _Post(" ".join(words), second, author, name, sentiment)

    def moment(self, topic: Script) -> tuple[float, float]:
        """Pick a time, and say how much more than usual people approve then."""
        draw = self.random()
        for start, hours, share, shift in topic.get("bursts", ()):
            if (draw := draw - share) < 0:
                return start.timestamp() + self.random() ** 1.5 * hours * 3600, shift
        return self.since + self.random() * (self.until - self.since), 0

    def sentences(self, topic: Script) -> str:
        text = self.fill(self.any_of(topic["lines"]))
        text = text[0].upper() + text[1:]
        if self.random() < 0.12:
            text = f"{self.fill('{opener}')} {text}"
        return f"{text} {self.fill('{aside}')}" if self.random() < 0.45 else text

    def hashtags(self, topic: Script, text: str) -> list[str]:
        tags = []
        if self.random() < topic.get("seeded", 0):
            tags.append(topic["seed"])
        elif "synonym" in topic and self.random() < 0.3 and topic["seed"][1:] not in text.lower():
            tags.append(topic["synonym"])
        # Those who use one hashtag tend to use more.
        for kind, chance in (("tags", 0.55 if tags else 0.35), ("tags", 0.2), ("broader", 0.25)):
            if kind in topic and self.random() < chance:
                tags.append(self.likely_of(_entries(topic[kind])))
        return [*tags, self.fill("{everyday_tag}")] if self.random() < 0.08 else tags

    def link(self) -> str:
        return f"https://example.org/{int(self.random() * 16**6):06x}"
