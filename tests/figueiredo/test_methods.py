import networkx as nx
import numpy as np
import pandas as pd
import pytest

import torhid
from torhid.experiments.cache import Cache
from torhid.methods.figueiredo import fast

both = pytest.mark.parametrize("method", ["torhid", "f-torhid"])


class Live:
    """An archive that can only be searched."""

    def __init__(self, archive):
        self.archive, self.asked = archive, []

    def search(self, query, limit=None, since=None, until=None):
        self.asked.append(str(query))
        return self.archive.search(query, limit, since, until)

    def count(self, query, since=None, until=None):
        return None

    def stream(self, query):
        return iter(())


@pytest.mark.slow
@both
@pytest.mark.parametrize("kind", [lambda archive: archive, Live], ids=["archive", "live"])
def test_the_classifier_keeps_a_supertopic_from_leading_away(archive, small, method, kind):
    topic = torhid.expand("#flood", kind(archive), method, **small)
    assert topic.hashtags["hashtag"][0] == "#river"
    assert set(topic.hashtags["hashtag"]) == {"#river", "#levee", "#news"}
    assert topic.hashtags["score"].is_monotonic_decreasing
    added = topic.posts[~topic.posts["text"].str.contains("#flood")]
    assert len(added) > 10
    assert all(int(post[1:]) % 3 == 0 for post in added["id"])
    assert added["reason"].str.startswith("LDA topic: ").all()
    assert nx.is_directed_acyclic_graph(topic.network)
    assert topic.network["#flood"]["#river"]["weight"] == pytest.approx(archive.count("#flood #river"), abs=5)


@pytest.mark.slow
def test_only_torhid_adds_posts_that_no_search_could_reach(archive, small):
    untagged = ~archive.mask("#flood OR #river OR #levee OR #news OR #football OR #recipe")
    assert torhid.expand("#flood", archive, "torhid", **small).kept[untagged].any()
    assert not torhid.expand("#flood", archive, "f-torhid", **small).kept[untagged].any()


@pytest.mark.slow
@both
def test_row_order_changes_nothing(posts, small, method):
    tables = posts, posts.sample(frac=1, random_state=1)
    one, other = (torhid.expand("#flood", table, method, train_size=400, **small) for table in tables)
    pd.testing.assert_frame_equal(one.posts, other.posts)
    pd.testing.assert_frame_equal(one.hashtags, other.hashtags)


@pytest.mark.slow
@both
def test_a_saved_model_scores_alike_and_post_by_post(archive, posts, small, method, tmp_path):
    topic = torhid.expand("#flood", archive, method, **small)
    topic.model.write(tmp_path / "model.npz")
    model = torhid.load(tmp_path)
    assert np.array_equal(model.scores(archive), topic.scores)
    assert model.scores(torhid.read(posts[100:130])) == pytest.approx(topic.scores[100:130])
    unknown = model.score(pd.DataFrame({"text": ["地震"]}))
    assert unknown["score"][0] == 0


@pytest.mark.slow
@both
def test_a_cached_run_is_what_expand_gives(archive, small, method, tmp_path):
    topic = torhid.expand("#flood", archive, method, **small)
    stored = []
    for _ in range(2):
        with Cache(tmp_path).fits():
            result = torhid.expand("#flood", archive, method, **small)
        assert np.array_equal(result.kept, topic.kept)
        assert list(result.hashtags["hashtag"]) == list(topic.hashtags["hashtag"])
        stored.append(set(tmp_path.rglob("output.pkl")))
    assert stored[0] == stored[1] != set()


@pytest.mark.slow
@both
def test_rejected_and_excluded_hashtags_are_not_followed(archive, small, method):
    source = Live(archive)
    torhid.expand("#flood", source, method, reject="#news", exclude="#levee", **small)
    assert set(source.asked) == {"#flood", "#river"}


@pytest.mark.slow
@both
def test_posts_that_all_have_the_seed_still_give_hashtags(archive, method, tmp_path):
    topic = torhid.expand("#flood", archive.search("#flood"), method, topics=2)
    assert topic.hashtags["hashtag"][0] == "#river"
    assert topic.network.number_of_edges()
    assert any("No classifier" in notice for notice in topic.notices)
    topic.model.write(tmp_path / "model.npz")
    assert np.array_equal(torhid.load(tmp_path).scores(archive) > 0, archive.mask("#flood"))


@both
def test_text_that_preprocessing_empties_adds_nothing_and_says_so(method):
    texts = [f"揺れた {n} #地震 #避難" for n in range(10)] + [f"晴れ {n} #避難" for n in range(10)]
    topic = torhid.expand("#地震", pd.DataFrame({"text": texts}), method)
    assert len(topic) == 10
    assert list(topic.hashtags["hashtag"]) == ["#避難"]
    assert any("Latin letters" in notice for notice in topic.notices)


@both
def test_a_live_seed_without_posts_is_a_clear_error(archive, method):
    with pytest.raises(torhid.TorhidError, match="No post has #drought"):
        torhid.expand("#drought", Live(archive), method)


@pytest.mark.slow
def test_a_solver_that_is_stopped_says_so(archive):
    topic = torhid.expand("#flood", archive, "torhid", topics=4, passes=1, max_iterations=3)
    assert any("before it converged" in notice for notice in topic.notices)


@pytest.mark.slow
def test_history_trains_the_next_run_of_the_same_seed_only(archive, small, tmp_path, monkeypatch):
    def trained_on(seed, **own):
        topic = torhid.expand(seed, archive, "torhid", train_size=300, **small, **own)
        return set(topic.finding.details["training"].read(["id"])["id"]), topic

    monkeypatch.chdir(tmp_path)
    plain, _ = trained_on("#flood")
    assert not list(tmp_path.iterdir())
    first, topic = trained_on("#flood", history="runs")
    seen = {post for search in topic.finding.details["searches"] for post in search.posts.read(["id"])["id"]}
    assert first == plain
    assert trained_on("#flood", history="runs")[0] == plain | seen != plain
    assert trained_on("#recipe", history="runs")[0] == plain


@pytest.mark.slow
def test_f_torhid_trains_in_a_pause_and_waits_only_live(archive, small, monkeypatch):
    slept = []
    monkeypatch.setattr(fast.time, "sleep", slept.append)
    settings = small | {"posts_per_search": 100, "limit": 400, "pause": 60}
    details = torhid.expand("#flood", archive, "f-torhid", **settings).finding.details
    before_pause = {post for search in details["searches"][:4] for post in search.posts.read(["id"])["id"]}
    assert (details["pauses"], len(details["searches"]), slept) == (1, 6, [])
    assert set(details["training"].read(["id"])["id"]) == before_pause
    torhid.expand("#flood", Live(archive), "f-torhid", **settings)
    assert 0 < sum(slept) <= 60
