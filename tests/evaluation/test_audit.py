from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import torhid
from torhid import datasets
from torhid.archive.store import Store
from torhid.errors import TorhidError
from torhid.evaluation.audit import Audit
from torhid.evaluation.audit_intervals import Cells, interval
from torhid.evaluation.audit_strata import ADDED, ADDED_NEAR, FAR, NAMES, NEAR, NEAREST, REST, SEED, Strata
from torhid.labels import draw_posts
from torhid.reading import import_posts


@pytest.fixture(scope="module")
def corpus():
    return datasets.sample_corpus()


@pytest.fixture(scope="module")
def truth(corpus):
    return corpus.on_topic("preterm")


@pytest.fixture(scope="module")
def topic(corpus, truth):
    """A topic whose scores are the truth, blurred."""
    found = torhid.expand("#preterm", corpus.archive, "seed")
    margins = np.random.default_rng(0).normal(np.where(truth, 1.5, -4), 2)
    return replace(found, scores=np.where(found.seeded, 1, 1 / (1 + np.exp(-margins))).astype(np.float32))


def answer(audit, truth, name="ana", unsure=0):
    rows = audit.topic.archive.rows_of(audit.task.sample)
    labels = ["unsure"] * unsure + ["relevant" if truth[row] else "irrelevant" for row in rows.values()][
        unsure:
    ]
    audit.task.log(name).record_all(zip(rows, labels, [""] * len(rows), strict=True))
    return audit


def figures(audit):
    return {(row[0], row[2]): row[3:] for row in audit.report().itertuples(index=False)}


def cells_of(kept, left_out):
    """Make cells from {stratum: (posts, labelled, relevant)} for each side of the cut-off."""
    counts = np.zeros((3, 2, len(NAMES)), int)
    for side, strata in enumerate([left_out, kept]):
        for code, values in strata.items():
            counts[:, side, code] = values
    return Cells(counts[0], counts[1], counts[2] * 1.0, counts[2] * 0.0)


@pytest.mark.parametrize("relevant", [0, 3, 50, 100])
def test_one_large_stratum_gives_clopper_pearson(relevant):
    exact = stats.binomtest(relevant, 100).proportion_ci()
    found = interval("precision", cells_of({SEED: (10**7, 100, relevant)}, {}))
    assert found == pytest.approx((relevant / 100, *exact), abs=0.003)


def test_estimates_are_weighted_by_stratum_size():
    cells = cells_of({SEED: (100, 50, 50), ADDED: (900, 50, 25)}, {REST: (9000, 100, 5)})
    found = [interval(each, cells).estimate for each in ("precision", "added_precision", "recall", "gain")]
    assert found == pytest.approx([0.55, 0.5, 0.55, 5.5])


def test_a_stratum_with_no_positives_adds_uncertainty():
    kept = {SEED: (1000, 1000, 1000)}
    alone = interval("recall", cells_of(kept, {REST: (50_000, 150, 0)}))
    most_missed = 50_000 * (1 - 0.025 ** (1 / 150))
    assert alone == pytest.approx((1, 1000 / (1000 + most_missed), 1), abs=0.01)
    beside = cells_of(kept, {NEAR: (1000, 50, 10), REST: (5000, 20, 0)})
    assert (
        interval("recall", beside).low < interval("recall", cells_of(kept, {NEAR: (1000, 50, 10)})).low - 0.1
    )


@pytest.mark.slow
@pytest.mark.parametrize("scorer", ["graded", "zero or one", "blind to a third of the topic"])
def test_intervals_cover_the_truth(topic, truth, scorer):
    blind = np.where(truth & ~topic.seeded & (np.arange(len(truth)) % 3 == 0), 0, topic.scores)
    scores = {"graded": topic.scores, "zero or one": topic.kept * 1.0}.get(scorer, blind)
    kept = scores >= 0.5
    strata = Strata.of(scores, kept, topic.seeded, np.zeros_like(kept))
    true = {"precision": truth[kept].mean(), "recall": kept[truth].mean()}
    covered = []
    for draw in range(150):
        rows = strata.draw(topic.archive.hashes, 300, draw)
        cells = Cells.count(strata, kept, rows, truth[rows] * 1.0)
        limits = {figure: interval(figure, cells, 1000) for figure in true}
        covered.append([each.low <= true[figure] <= each.high for figure, each in limits.items()])
    assert np.mean(covered, axis=0).min() >= 0.92


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 3000), st.integers(1, 400), st.sampled_from([2, 5, 1000]))
def test_a_larger_sample_holds_the_smaller(state, posts, size, distinct_scores):
    generator = np.random.default_rng(state)
    scores = generator.integers(0, distinct_scores, posts) / (distinct_scores - 1)
    seeded, listed = generator.random((2, posts)) < 0.1
    strata, hashes = (
        Strata.of(scores, scores >= 0.9, seeded, listed),
        generator.permutation(posts).astype(np.uint64),
    )
    small, large = (set(strata.draw(hashes, each, 0)) for each in (size, size + 37))
    assert small <= large and len(small) == min(size, posts)
    assert ((strata.codes <= ADDED_NEAR) == (scores >= 0.9)).all()


def test_more_is_drawn_near_the_cut_off(tmp_path, topic):
    table = Audit(tmp_path / "a", topic).strata().set_index("stratum")
    rate = table["drawn"] / table["posts"]
    assert table["drawn"].sum() == 300 and table["posts"].sum() == len(topic.archive)
    assert rate[[NAMES[code] for code in (NEAREST, NEAR, FAR, REST)]].is_monotonic_decreasing
    assert rate[NAMES[ADDED_NEAR]] > rate[NAMES[ADDED]]


@pytest.mark.slow
def test_labelling_everything_gives_the_truth(tmp_path, topic, truth):
    excluding = replace(topic, scores=np.where(np.arange(len(truth)) % 7, topic.scores, 0))
    lists = {"ours": ["nicu", "baby"]}
    found = figures(answer(Audit(tmp_path / "a", excluding, len(truth), keywords=lists), truth))
    masks = {"dataset": excluding.kept, "seed alone": topic.seeded, "ours": topic.archive.mask(lists["ours"])}
    for (name, figure), values in found.items():
        mask = masks[name]
        true = {
            "precision": lambda mask=mask: truth[mask].mean(),
            "added_precision": lambda mask=mask: truth[mask & ~topic.seeded].mean(),
            "recall": lambda mask=mask: mask[truth].mean(),
            "gain": lambda mask=mask: truth[mask].sum() / truth[topic.seeded].sum(),
        }[figure]()
        assert values == pytest.approx([true] * 3)
    assert len(found) == 10


@pytest.mark.slow
def test_a_keyword_list_can_be_added_afterwards(tmp_path, topic, truth):
    before = figures(answer(Audit(tmp_path / "a", topic), truth))
    after = figures(Audit(tmp_path / "a", topic, keywords={"ours": "baby", "none": "#nosuchtag"}))
    assert before.items() <= after.items() and ("none", "precision") not in after
    _, low, high = after["ours", "precision"]
    assert low <= truth[topic.archive.mask("baby")].mean() <= high


@pytest.mark.slow
def test_unsure_and_disputed_posts_widen_the_intervals_both_ways(tmp_path, topic, truth):
    audit = answer(Audit(tmp_path / "a", topic), truth, unsure=40)
    found = {
        way: figures(Audit(tmp_path / "a", topic, unsure=way))["dataset", "precision"]
        for way in ("irrelevant", "either", "relevant")
    }
    low, either, high = found.values()
    assert low[0] < either[0] < high[0]
    assert either[1:] == pytest.approx((low[1], high[2]), abs=0.005)
    sure = next(item for item, label in audit.task.outcomes().items() if label == "relevant")
    audit.task.log("ben").record(sure, "irrelevant")
    assert "40 unsure and 1 disputed" in repr(audit) and "the 41 posts left unsure" in audit.methods()


@pytest.mark.slow
def test_the_labels_said_to_be_needed_about_suffice(tmp_path, topic, truth):
    audit = answer(Audit(tmp_path / "a", topic), truth)
    assert audit.labels_needed(0.5) == 0
    more = audit.labels_needed(0.07)
    larger = answer(Audit(tmp_path / "a", topic, 300 + more), truth)
    _, low, high = figures(larger)["dataset", "precision"]
    assert more > 300 and high - low == pytest.approx(0.07, abs=0.015)
    answer(larger, truth, unsure=300)
    with pytest.raises(TorhidError, match="Settle the unsure"):
        larger.labels_needed(0.01)


def test_an_unlabelled_audit_claims_nothing(tmp_path, topic):
    audit = Audit(tmp_path / "a", topic)
    report = audit.report().query("figure != 'gain'")
    assert report["estimate"].isna().all() and (report["low"] == 0).all() and (report["high"] == 1).all()
    assert "0 of 300" in audit._repr_html_() and audit.sample()["weight"].isna().all()
    for refused in (audit.methods, lambda: audit.labels_needed(0.1)):
        with pytest.raises(TorhidError, match="label"):
            refused()


def test_another_dataset_is_refused_and_the_labels_train_nothing(tmp_path, topic, truth):
    audit = answer(Audit(tmp_path / "a", topic), truth)
    with pytest.raises(TorhidError, match="must not train"):
        audit.task.training_labels(topic.archive)
    others = {
        "other posts are kept": topic.with_cutoff(0.6),
        "archive has other posts": torhid.expand("#preterm", topic.archive.take(np.arange(9000)), "seed"),
        "learnt from other labels": topic.refine(labels=audit.task.relevance(topic.archive)),
    }
    for cause, other in others.items():
        with pytest.raises(TorhidError, match=cause):
            Audit(tmp_path / "a", other)
    with pytest.raises(TorhidError, match="purpose"):
        draw_posts(tmp_path / "a", topic.archive, "#preterm")
    fresh = Audit(tmp_path / "b", topic.with_cutoff(0.51))
    assert len(fresh.task.sample.keys() & audit.task.sample.keys()) < 60


@pytest.mark.slow
def test_a_decision_on_a_group_makes_another_dataset_and_is_reported(tmp_path, corpus, truth):
    topic = torhid.expand("#preterm", corpus.archive, "cooccurrence")
    decided = topic.refine(groups={topic.groups["group"][0]: False})
    Audit(tmp_path / "a", topic)
    with pytest.raises(TorhidError, match="other posts are kept"):
        Audit(tmp_path / "a", decided)
    assert "We left out 1 group of similar posts." in answer(Audit(tmp_path / "b", decided), truth).methods()


@pytest.mark.slow
def test_the_paragraph_is_made_of_the_audits_own_facts(tmp_path, topic, truth):
    audit = answer(answer(Audit(tmp_path / "a", topic, keywords=["nicu"]), truth), truth, "ben")
    text, precision = audit.methods(), figures(audit)["dataset", "precision"][0]
    for fact in (
        "These posts are invented",
        f"selected {len(topic):,} ",
        topic.archive.digest(topic.kept),
        "2 annotators",
        "end at about 0.5, 2 and 8 times",
        "alpha was 1.00",
        f"precision was {precision:.2f} (",
        "keyword query nicu",
    ):
        assert fact in text
    assert audit.sample()["weight"].sum() == pytest.approx(len(topic.archive))


@pytest.mark.slow
def test_the_paragraph_says_who_labelled_how_many_and_how_disputes_ended(tmp_path, topic, truth):
    audit = answer(Audit(tmp_path / "a", topic, 100), truth)
    relevant = [item for item, label in audit.task.outcomes().items() if label == "relevant"][:4]
    second = ["relevant", "irrelevant", "irrelevant", "irrelevant"]
    audit.task.log("ben").record_all(zip(relevant, second, [""] * 4, strict=True))
    audit.task.settlements().record_all([(relevant[1], "relevant", ""), (relevant[2], "unsure", "")])
    for fact in (
        "One annotator labelled all 100 posts and another 4 of them",
        "disagreed on 3, of which they settled 1 with a label, settled 1 as unsure and left 1 open.",
        "the 2 posts left unsure or disputed",
    ):
        assert fact in audit.methods()
    audit.task.settlements().record(relevant[3], "irrelevant")
    assert "the 1 post left unsure as" in audit.methods()


@pytest.mark.slow
def test_an_audit_goes_on_with_the_posts_that_remain(tmp_path, corpus, truth):
    store = Store(tmp_path / "archive", create=True)
    store.add(corpus.archive.read())

    def refitted():
        return torhid.expand("#preterm", torhid.read(store.folder))

    audit = answer(Audit(tmp_path / "a", refitted(), keywords=["nicu"]), truth)
    before, strata = audit.sample().set_index("id"), audit.strata().set_index("stratum")
    gone = before.index[before["stratum"] == "seed posts"][0]
    unsampled = next(post for post in audit.topic.posts["id"] if post not in before.index)
    store.remove(ids=[gone, unsampled])

    topic = refitted()
    audit = Audit(tmp_path / "a", topic, keywords=["nicu"])
    after = audit.sample().set_index("id")
    assert after[["stratum", "label"]].drop(gone).equals(before[["stratum", "label"]].drop(gone))
    assert after.loc[gone, "label"] == "removed" and (audit.removed, audit.labelled) == (1, 299)
    assert audit.strata().set_index("stratum").loc["removed", ["posts", "drawn"]].tolist() == [2, 1]
    kept = after[after["stratum"].isin(NAMES[: ADDED_NEAR + 1])]
    size = strata.loc[list(NAMES[: ADDED_NEAR + 1]), "posts"].sum() - 2
    precision = kept["weight"][kept["label"] == "relevant"].sum() / size
    assert figures(audit)["dataset", "precision"][0] == pytest.approx(precision)
    assert "1 of the sampled posts" in repr(audit) and "(1 of the 300 drawn)" in audit.methods()

    assert len(Audit(tmp_path / "a", topic, 400).task) == 399
    with pytest.raises(TorhidError, match="the cut-off"):
        Audit(tmp_path / "a", topic.with_cutoff(0.6))
    (tmp_path / "a" / "strata.parquet").write_bytes(b"")
    with pytest.raises(TorhidError, match=r"strata\.parquet is damaged"):
        Audit(tmp_path / "a", topic)


@pytest.mark.slow
def test_an_audit_follows_posts_whose_import_is_corrected(tmp_path):
    rows = [
        f"post {n}{' #flood' * (n % 4 == 0)}{' river' * (n % 5 > 0)},2026-03-01 10:30" for n in range(400)
    ]
    (tmp_path / "posts.csv").write_text("\n".join(["text,date", *rows]))

    def audit_of(**options):
        import_posts(tmp_path / "posts.csv", tmp_path / "archive", **options)
        return Audit(tmp_path / "a", torhid.expand("#flood", torhid.read(tmp_path / "archive"), "seed"), 80)

    audit = audit_of()
    before = figures(answer(audit, audit.topic.archive.mask("river")))
    audit = audit_of(timezone="Asia/Tokyo")
    labels = audit.task.relevance(audit.topic.archive)
    assert len(labels) == 80 and not labels.keys() & audit.task.sample.keys()
    assert figures(audit) == before and "rebuilt" in audit.methods()
    Store(tmp_path / "archive").add(pl.DataFrame({"id": ["new"], "text": ["#flood"]}))
    with pytest.raises(TorhidError, match="archive has other posts"):
        audit_of(timezone="Asia/Tokyo")
