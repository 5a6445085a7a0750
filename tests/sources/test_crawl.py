import numpy as np
import pytest

import torhid
from torhid.archive import Archive
from torhid.datasets import sample_corpus
from torhid.errors import TorhidError

SAMPLE = sample_corpus()


class Counted:
    def __init__(self, archive):
        self.archive, self.sent, self.count, self.stream = archive, 0, archive.count, archive.stream

    def search(self, *arguments):
        found = self.archive.search(*arguments)
        self.sent += len(found)
        return found


@pytest.mark.slow
@pytest.mark.parametrize("budget", [7, 600])
def test_the_budget_is_kept_and_few_posts_come_twice(budget):
    source = Counted(SAMPLE.archive)
    topic = torhid.expand("#preterm", source, budget=budget)
    assert 0.9 * source.sent <= len(topic.archive) <= source.sent <= budget


@pytest.mark.slow
@pytest.mark.parametrize("is_timed", [True, False])
def test_it_reaches_well_beyond_the_seed_and_stays_on_topic(is_timed):
    posts = SAMPLE.archive if is_timed else Archive.of(SAMPLE.archive.to_polars().drop("created_at"))
    topic = torhid.expand("#preterm", Counted(posts), budget=3_000, exclude="#giveaway")
    on_topic = SAMPLE.on_topic("preterm")[list(posts.rows_of(topic.posts["id"]).values())]
    assert on_topic.sum() > 1.2 * posts.count("#preterm -#giveaway") and on_topic.mean() > 0.8
    assert topic.archive.count("#giveaway") == 0


def test_a_seed_with_no_posts_costs_nothing_more():
    source = Counted(SAMPLE.archive)
    with pytest.raises(TorhidError, match="#nosuchtag"):
        torhid.expand("#nosuchtag", source)
    assert source.sent == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x", "bluesky", "mastodon"])
def test_it_stops_cleanly_at_the_cap_of_the_source(name, serve, tmp_path):
    posts = SAMPLE.archive.to_polars().filter(SAMPLE.on_topic("preterm") | (np.arange(len(SAMPLE)) % 20 == 0))
    server = serve(name, posts)
    source = server.open(305, archive=tmp_path, **({"full_archive": True} if name == "x" else {}))
    topic = torhid.expand("#preterm", source)
    assert 200 < source.read <= 305 and len(topic.posts) > topic.archive.count("#preterm")
    assert name != "x" or len(server.sold) == source.read
