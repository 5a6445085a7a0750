"""Invented posts in any number, shaped like a real archive, with two topics whose posts are known.

Words, hashtags and authors follow Zipf's law, so the vocabulary keeps growing. Three hundred other topics,
links, mentions and retweets surround the two. They measure speed, and say nothing of quality on real posts.

    python benchmarks/generated.py 1000000 posts.jsonl
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

#: The seed of topic 0, which has 2% of the posts, and of topic 1, which has the same few at any size.
COMMON, RARE = "#harbourflood", "#quarryfire"
RARE_SEED_POSTS = 200
#: One post in this many of a topic has its first hashtag.
SEED_EVERY = 3

BATCH = 250_000
WORDS, TAGS, AUTHORS = 3_000_000, 500_000, 2_000_000
TOPICS, TOPIC_WORDS, TOPIC_TAGS = 302, 120, 8
FIRST_ID = 1_612_345_678_901_234_567
COMMONEST = (
    "the to I a and is in you of for it on my that this with at be so me have just are we not was but your "
    "all out up like what can now they from do about 😂 will if no when how ❤ more one"
)


def names(count, ending):
    """Make distinct pronounceable words, the shortest first."""
    syllables = pl.Series([one + other for one in "bdfghklmnprstvwz" for other in "aeiou"])
    number, pieces = np.arange(count) + len(syllables), []
    for place in range(4):
        rest = number // len(syllables) ** place
        pieces.append(pl.when(pl.Series(rest > 0)).then(syllables.gather(rest % len(syllables))))
    return pl.select(pl.concat_str(*pieces, pl.lit(ending), ignore_nulls=True).alias("word")).to_series()


def zipf(random, size, count, slope=0.15):
    """Draw ranks below `count`, with odds that fall as the rank to the power of 1 + `slope`."""
    uniform = 1 - random.random(size) * (1 - (1 + count / 3) ** -slope)
    return np.minimum(3 * (uniform ** (-1 / slope) - 1), count - 1).astype(np.int64)


class Language:
    """Everything that a text is made of, in one table: words, hashtags, the topics' hashtags and mentions."""

    def __init__(self):
        words = pl.concat([pl.Series("word", COMMONEST.split()), names(WORDS, "n")]).head(WORDS)
        own_tags = ("#" + names(TOPICS * TOPIC_TAGS, "x")).scatter([0, TOPIC_TAGS], [COMMON, RARE])
        self.authors = names(AUTHORS, "_")
        self.table = pl.concat([words, "#" + names(TAGS, "t"), own_tags, "@" + self.authors])
        # A topic's words are everyday words too, as "water" and "bridge" are.
        self.topic_words = np.random.default_rng(0).integers(300, 60_000, (TOPICS, TOPIC_WORDS))

    def texts(self, random, topics, seeded):
        size = len(topics)
        lengths = random.integers(5, 24, size)
        ends = np.cumsum(lengths)
        topic, draw = np.repeat(topics, lengths), random.random(ends[-1])
        codes = zipf(random, ends[-1], WORDS)
        tag, mention = np.flatnonzero(draw > 0.975), np.flatnonzero((draw > 0.95) & (draw <= 0.975))
        codes[tag] = WORDS + zipf(random, len(tag), TAGS, 0.01)
        codes[mention] = WORDS + TAGS + TOPICS * TOPIC_TAGS + zipf(random, len(mention), AUTHORS, 0.01)
        word = np.flatnonzero((topic >= 0) & (draw < 0.3))
        codes[word] = self.topic_words[topic[word], zipf(random, len(word), TOPIC_WORDS)]
        own = np.flatnonzero((topic >= 0) & (draw >= 0.3) & (draw < 0.35))
        codes[own] = WORDS + TAGS + topic[own] * TOPIC_TAGS + 1 + zipf(random, len(own), TOPIC_TAGS - 1)
        codes[ends[seeded] - 1] = WORDS + TAGS + topics[seeded] * TOPIC_TAGS
        words = pl.DataFrame({"post": np.repeat(np.arange(size), lengths), "word": self.table.gather(codes)})
        text = (
            words.set_sorted("post").group_by("post", maintain_order=True).agg("word")["word"].list.join(" ")
        )
        ending = pl.Series(["", "", ".", "!", "?", " &amp; more"]).gather(random.integers(0, 6, size))
        return text.str.head(1).str.to_uppercase() + text.str.slice(1) + ending


def batch_of_posts(language, start, topics, seeded):
    random, size = np.random.default_rng(start), len(topics)
    # A tenth are retweets of a neighbour, whose topic they take. The rare topic keeps its exact size.
    original = np.maximum(np.arange(size) - random.integers(1, 500, size), 0)
    retweet = (random.random(size) < 0.1) & (topics != 1) & (topics[original] != 1)
    shown = np.where(retweet, original, np.arange(size))
    author, number = language.authors.gather(zipf(random, size, AUTHORS, 0.01)), np.arange(size) + start
    text = language.texts(random, topics, seeded)
    link = " https://t.co/" + pl.Series(random.integers(10**9, 10**10, size)).cast(pl.String)
    text = text.zip_with(pl.Series(random.random(size) > 0.3), text + link).gather(shown)
    return pl.select(
        id=pl.Series(FIRST_ID + number * 1_000_003).cast(pl.String),
        text=text.zip_with(pl.Series(~retweet), "RT @" + author.gather(shown) + ": " + text),
        created_at=pl.from_epoch(pl.lit(pl.Series(1_673_250_000 + number // 4))).dt.to_string("%FT%TZ"),
        author=author,
        lang=pl.lit("en"),
        topic=pl.Series(topics[shown]),
    )


def answers_beside(path):
    """Name the file that lists the `id` and `seed` of each post of the two known topics."""
    return path.with_suffix(".answers.parquet")


def generate(size, path):
    """Write `size` posts as JSON lines, and their answers."""
    random, language = np.random.default_rng(size), Language()
    draw = random.random(size)
    topics = np.select([draw < 0.02, draw < 0.4], [0, 2 + zipf(random, size, TOPICS - 2, 0.01)], -1)
    seeded = (topics >= 0) & (random.random(size) < 1 / SEED_EVERY)
    rare = random.choice(size, min(RARE_SEED_POSTS * SEED_EVERY, size // 10), replace=False)
    topics[rare], seeded[rare] = 1, np.arange(len(rare)) % SEED_EVERY == 0
    answers = []
    with path.open("wb") as file:
        for start in range(0, size, BATCH):
            own = slice(start, start + BATCH)
            posts = batch_of_posts(language, start, topics[own], seeded[own])
            posts.drop("topic").write_ndjson(file)
            seed = pl.col("topic").replace_strict({0: COMMON, 1: RARE}, default=None)
            answers.append(posts.select("id", seed=seed).drop_nulls())
    pl.concat(answers).write_parquet(answers_beside(path))


if __name__ == "__main__":
    generate(int(sys.argv[1]), Path(sys.argv[2]))
