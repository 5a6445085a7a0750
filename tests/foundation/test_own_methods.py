"""Methods that users write, and what `expand` keeps of a live source."""

from dataclasses import dataclass, replace

import polars as pl
import pytest

import torhid
from torhid import Archive, TorhidError, methods
from torhid.methods.contract import Finding, Method
from torhid.methods.matching import QueryScorer
from torhid.methods.settings import Settings, setting
from torhid.query import parse

TEXTS = [f"#flood at the river, day{n}" for n in range(6)] + ["the river rose", "the bridge fell", "some tea"]
POSTS = Archive.of(pl.DataFrame({"text": TEXTS}).with_row_index("id"))


@dataclass(frozen=True)
class WordSettings(Settings):
    word: str = setting("river", "The word whose posts are added")


def fit(request, archive, settings):
    return Finding(QueryScorer(parse(settings.word)))


OWN = Method("word", WordSettings, fit, QueryScorer.restore)


class Capped:
    search, count, stream = POSTS.search, POSTS.count, POSTS.stream
    notices, remaining, exhausted = ("The cap was reached.",), 100, False

    def describe(self):
        return {"source": "capped"}


@pytest.mark.slow
def test_a_method_object_is_run_refined_saved_and_run_again(tmp_path):
    topic = torhid.expand("#flood", POSTS, OWN, word="bridge").refine(accept="tea")
    assert (topic.method, topic.kept.tolist()) == ("word", [True] * 6 + [False, True, True])
    topic.save(tmp_path)
    assert torhid.load(tmp_path, method=OWN).score(POSTS)["kept"].tolist() == topic.kept.tolist()
    assert torhid.rerun(tmp_path, POSTS, method=OWN).kept.tolist() == topic.kept.tolist()
    for opened in (torhid.load, torhid.rerun):
        with pytest.raises(TorhidError, match="'word', which is not one of torhid's"):
            opened(tmp_path)
        with pytest.raises(TorhidError, match="'word', not by 'other'"):
            opened(tmp_path, method=replace(OWN, name="other"))


def test_with_too_few_seed_posts_its_saved_model_still_opens(tmp_path):
    torhid.expand("bridge", POSTS, OWN).model.write(tmp_path / "model.npz")
    assert torhid.load(tmp_path, method=OWN).score(POSTS)["kept"].sum() == 1


def test_it_may_not_take_the_name_of_one_of_ours():
    assert torhid.expand("#flood", POSTS, methods.get("seed")).method == "seed"
    with pytest.raises(TorhidError, match="another name"):
        torhid.expand("#flood", POSTS, replace(OWN, name="auto"))


def test_without_gather_it_cannot_run_live():
    with pytest.raises(TorhidError, match="Collect the posts first"):
        torhid.expand("#flood", Capped(), OWN)


def test_refining_keeps_the_live_source_and_its_notices():
    topic = torhid.expand("#flood", Capped(), "cooccurrence").refine(reject="tea").refine(exclude="day1")
    assert topic.study["input"]["source"] == {"source": "capped"}
    assert topic.notices.count("The cap was reached.") == 1
