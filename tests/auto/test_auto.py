"""Behaviour of the default method. The invented sample shows that a mechanism works, not how well."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import torhid
from torhid import datasets
from torhid.archive import Archive
from torhid.experiments import benchmark
from torhid.methods.auto.lexicon import Lexicon
from torhid.tokens import Tokens


@pytest.fixture(scope="module")
def corpus():
    return datasets.sample_corpus()


@pytest.fixture(scope="module")
def topic(corpus):
    return torhid.expand("#preterm", corpus.archive)


def plus(archive, texts, author=None):
    extra = pl.DataFrame({"id": [f"extra-{n}" for n in range(len(texts))], "text": texts}).with_columns(
        author=pl.lit(author)
    )
    return Archive([*archive.parts, *Archive.of(extra).parts])


def test_hashtags_are_split_into_the_archives_words():
    lexicon = Lexicon.learn(Tokens.of(pl.Series(["pray for boston bostons strong tron mégantic"] * 3)), 3, 9)
    inner = lexicon.inner(pl.Series(["#prayforboston", "#bostonstrong", "#xxmegantic", "boston"])).toarray()
    words = [lexicon.names.filter(row > 0).to_list() for row in inner]
    assert words == [["boston", "for", "pray"], ["boston", "strong"], ["megantic"], []]


def test_it_finds_a_hashtag_that_is_never_beside_the_seed(corpus, topic):
    assert corpus.archive.count("#preterm #preemie") == 0
    assert "#preemie" in set(topic.hashtags["hashtag"])
    assert topic.kept[corpus.archive.mask("#preemie")].mean() > 0.75


@pytest.mark.slow
def test_a_saved_model_holds_every_number_and_needs_no_sentence_model(corpus, tmp_path, monkeypatch):
    topic = torhid.expand("#preterm", corpus.archive, softness=0.5, blank=1, shortlist=400)
    topic.model.write(tmp_path / "model.npz")
    monkeypatch.setattr("torhid.methods.auto.settings.open_model", None)
    loaded = torhid.load(tmp_path)
    assert (loaded.scorer.settings.softness, loaded.scorer.settings.blank) == (0.5, 1)
    assert np.array_equal(loaded.scores(corpus.archive), topic.scores)


@pytest.mark.slow
def test_a_changed_constant_changes_the_next_fit(corpus, topic):
    assert len(torhid.expand("#preterm", corpus.archive, meaning_needed=0.9, words_share=0)) < 0.8 * len(
        topic
    )


@pytest.mark.slow
def test_a_quick_refit_gives_what_a_fresh_fit_gives(corpus, topic):
    directions = {"reject": "nicu", "labels": dict.fromkeys(topic.questions(10)["id"], False)}
    refined, fresh = topic.refine(**directions), torhid.expand("#preterm", corpus.archive, **directions)
    assert np.array_equal(refined.scores, fresh.scores) and refined.keywords.equals(fresh.keywords)


@pytest.mark.slow
def test_retweet_marks_and_stop_words_are_no_terms_and_no_reasons(corpus):
    posts = corpus.archive.to_polars()
    marked = pl.when(pl.Series(corpus.on_topic("preterm"))).then("RT MT via about " + pl.col("text"))
    topic = torhid.expand("#preterm", posts.with_columns(text=marked.otherwise("text")), model=None)
    shown = " ".join([*topic.keywords["keyword"], *topic.posts["reason"], *topic.groups["group"]])
    assert "nicu" in shown and not {"rt", "mt", "via", "about"} & set(shown.replace(",", "").split())


def test_broader_hashtags_pull_in_no_posts(topic):
    assert len(topic.broader) and not set(topic.broader["hashtag"]) & set(topic.hashtags["hashtag"])
    texts = [*topic.broader["hashtag"], " ".join(topic.broader["hashtag"])]
    assert topic.model.score(pl.DataFrame({"text": texts}))["score"].max() < 0.5


WORDS = [onset + rest for onset in ("br", "gl", "sn", "tw") for rest in ("amp", "irth", "oth", "ude")]
ONE_VOICE = {
    "a viral post": (
        [f"RT @fan{n}: Stay hydrated and win #preterm #zorblat #quuxal" for n in range(500)],
        None,
    ),
    "a template": (
        [
            f"Stay hydrated and win a prize today friends {a}{b} #preterm #zorblat"
            for a in WORDS
            for b in WORDS
        ],
        None,
    ),
    "a spammer": ([f"{a} {b} {b}{a} #preterm #zorblat" for a in WORDS for b in WORDS], "one_account"),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ONE_VOICE)
def test_one_voice_cannot_nominate_a_term(corpus, kind):
    texts, author = ONE_VOICE[kind]
    others = [f"#zorblat {a} tournament in {b}" for a in WORDS for b in WORDS[:4]]
    topic = torhid.expand("#preterm", plus(corpus.archive, texts, author))
    archive = Archive([*topic.archive.parts, *Archive.of(pl.DataFrame({"id": others, "text": others})).parts])
    for found in (topic, torhid.expand("#preterm", archive)):
        assert "#zorblat" not in set(found.hashtags["hashtag"])
        assert found.kept[len(corpus) :].sum() == len(texts)


@pytest.mark.slow
def test_directions_change_the_result(corpus, topic):
    archive = corpus.archive
    accepted = topic.refine(accept="#cerebralpalsy")
    siblings = corpus.on_topic("cerebralpalsy") & ~archive.mask("#cerebralpalsy")
    assert accepted.kept[siblings].mean() > topic.kept[siblings].mean() + 0.3
    rejected = accepted.refine(reject=["#cerebralpalsy", "nicu"])
    assert str(rejected.request.accept) == ""
    assert len(rejected) < len(topic) and not rejected.posts["reason"].str.match(r"[^;]*\bnicu\b").any()
    assert not {"#nicu", "nicu"} & {*rejected.hashtags["hashtag"], *rejected.keywords["keyword"]}


@pytest.mark.slow
def test_labels_teach_beyond_the_labelled_posts(corpus, topic):
    trial = benchmark.Trial.of("#preterm", corpus.archive, corpus.on_topic("preterm"))
    taught = trial.answered(topic, rounds=3)
    unlabelled = np.ones(len(corpus), bool)
    unlabelled[list(corpus.archive.rows_of(taught.request.labels).values())] = False
    assert len(taught.request.labels) == 60
    assert (taught.kept != trial.on_topic)[unlabelled].sum() < (topic.kept != trial.on_topic)[
        unlabelled
    ].sum()


def test_the_cutoff_moves_without_refitting(topic):
    strict = topic.with_cutoff(0.9)
    assert strict.finding is topic.finding and topic.seeded.sum() < len(strict) < len(topic)
    nearest = strict.left_out(5)["score"]
    assert nearest.is_monotonic_decreasing and 0.5 < nearest.max() < 0.9


@pytest.mark.slow
@pytest.mark.parametrize("alone", [{"words_share": 0}, {"model": None}], ids=["meaning", "words"])
def test_a_bounded_sample_finds_nearly_the_same_posts(corpus, alone):
    topic = torhid.expand("#preterm", corpus.archive, **alone)
    sampled = torhid.expand("#preterm", corpus.archive, sample_size=5000, **alone)
    assert (sampled.kept & topic.kept).sum() / (sampled.kept | topic.kept).sum() > 0.8


@pytest.mark.parametrize(
    "texts", [["#a"] * 9, ["#a"] * 6 + ["", "x"], [f"#a {n}" for n in range(9)] + ["地震"] * 4]
)
def test_archives_with_nothing_to_learn_give_the_seeds_posts(texts):
    topic = torhid.expand("#a", pl.DataFrame({"id": list(map(str, range(len(texts)))), "text": texts}))
    assert (topic.kept == topic.seeded).all() and len(topic.posts) and len(topic.network) == 1


@pytest.mark.slow
def test_another_process_hash_seed_and_thread_count_give_the_same_topic(request):
    script = (
        "import torhid; t = torhid.expand('#preterm', torhid.sample(), sample_size=8000);"
        "t = t.refine(labels={post: n % 2 for n, post in enumerate(t.questions()['id'])});"
        "print(t.posts.to_csv(), t.hashtags.to_csv(), t.keywords.to_csv(), t.query());"
        "print(list(t.network.nodes(data=True)))"
    )
    names = ["PYTHONHASHSEED", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]

    def run(number):
        return subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | dict.fromkeys(names, number)
        )

    one = run("1")
    request.getfixturevalue("nothing_remembered")
    assert one == run("3") and b"#preemie" in one
