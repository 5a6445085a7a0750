import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

import torhid
from torhid.methods.contract import Request
from torhid.methods.figueiredo import lda, narrow
from torhid.methods.figueiredo.classifier import TEXT, fit_topic_model, with_or_without_sign
from torhid.methods.figueiredo.crawl import crawl, snowball
from torhid.methods.figueiredo.network import graph_of, upper_triangle
from torhid.methods.figueiredo.preprocessing import preprocess, stems_of, term_matrix, terms_of
from torhid.methods.figueiredo.settings import SharedSettings
from torhid.methods.figueiredo.svm import KERNELS, Solver, fit_svms, margins
from torhid.query import Term, parse

TABLE_4_7 = [
    [97, 6, 5, 15, 8, 5, 0, 4],
    [10, 95, 6, 3, 6, 5, 0, 0],
    [9, 7, 78, 0, 6, 6, 0, 0],
    [3, 1, 0, 64, 6, 0, 0, 0],
    [4, 3, 2, 9, 49, 0, 0, 0],
    [3, 0, 1, 0, 0, 31, 3, 0],
    [5, 6, 5, 3, 4, 0, 24, 0],
    [8, 0, 0, 2, 0, 0, 6, 12],
]
TABLE_4_8 = [
    [97, 6, 5, 15, 8, 5, 0, 4],
    [0, 95, 6, 3, 6, 5, 0, 0],
    [0, 0, 78, 0, 6, 6, 0, 0],
    [0, 0, 0, 64, 6, 0, 0, 0],
    [0, 0, 0, 0, 49, 0, 0, 0],
    [0, 0, 0, 0, 0, 31, 3, 0],
    [0, 0, 0, 0, 0, 0, 24, 0],
    [0, 0, 0, 0, 0, 0, 0, 12],
]


def test_table_4_7_gives_table_4_8_and_a_graph_without_cycles():
    assert upper_triangle(np.array(TABLE_4_7)).tolist() == TABLE_4_8
    graph = graph_of([Term.of(f"#t{n}") for n in range(8)], np.array(TABLE_4_7), "posts")
    assert (nx.to_numpy_array(graph) + np.diag(np.diag(TABLE_4_8))).tolist() == TABLE_4_8
    assert nx.is_directed_acyclic_graph(graph)


@pytest.mark.parametrize(
    ("text", "stems"),
    [
        ("Café 地震 rain🌧storm", "caf rain storm"),
        ("see HTTPS://example.org/a?b=c#d now", "see now"),
        ("dad2summit little-known deaths/yr", "dadsummit littl known death"),
        ("I don't, and she isn’t, just also", "dont isnt just also"),
        ("#KangarooMotherCare for #newborns", "kangaroomothercar newborn"),
        ("RT @an ox", ""),
        (None, ""),
    ],
)
def test_preprocessing(text, stems):
    assert preprocess(pl.Series([text], dtype=pl.String)).to_list() == [stems.split()]


@pytest.mark.slow
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text() | st.sampled_from(["rains rain", "the river"]), max_size=6))
def test_the_matrix_counts_each_posts_stems(texts):
    stems = preprocess(pl.Series(texts, dtype=pl.String))
    terms = terms_of(stems)
    assert all(term.isascii() and term.isalpha() and term.islower() for term in terms)
    counted = [[post.count(term) for term in terms] for post in stems.to_list()]
    assert term_matrix(stems, terms).toarray().tolist() == counted


def test_hashtags_outside_the_text_are_terms_too():
    posts = pl.DataFrame({"text": ["water", "boat"], "tags": [["flood"], None]})
    assert stems_of(posts).to_list() == [["water", "flood"], ["boat"]]


def test_the_seed_counts_with_or_without_its_sign():
    posts = torhid.read(pl.DataFrame({"text": ["#Flood", "a flood", "flooding", "#flood ad", "flood #ad"]}))
    assert posts.mask(with_or_without_sign(parse("#flood -#ad"))).tolist() == [True, True, False, True, False]


@pytest.mark.slow
def test_the_seeds_stem_can_be_removed(archive):
    texts, seed = archive.read(TEXT), parse("#floods")
    kept, removed = (
        fit_topic_model(texts, seed, SharedSettings(topics=2, passes=1, keep_seed=keep), 0).terms
        for keep in (True, False)
    )
    assert set(kept) - set(removed) == {"flood"}


@pytest.mark.slow
def test_distributions_are_gensims(archive):
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    stems = stems_of(archive.read(TEXT))
    counts = term_matrix(stems, terms_of(stems))
    corpus = list(Sparse2Corpus(counts, documents_columns=False))
    model = LdaModel(corpus, 3, passes=3, alpha=0.5, random_state=0, dtype=np.float64)
    theirs = model.inference(corpus)[0]
    ours = lda.distributions(counts, model.expElogbeta.T, 0.5)
    assert np.abs(ours - theirs / theirs.sum(axis=1, keepdims=True)).mean() < 0.002


@pytest.mark.slow
@pytest.mark.parametrize(("gamma", "cost"), [(1, 100), (1, 0.01), (3, 1), (100, 10)])
def test_a_narrow_kernel_gives_libsvms_solution(gamma, cost, monkeypatch):
    random = np.random.default_rng(gamma)
    features = random.dirichlet(np.full(25, 0.1), 2400)
    # Retweets, some with the other label, and near copies are the hard cases.
    features = np.vstack([features, features[:200], features[200:400] + random.normal(0, 1e-4, (200, 25))])
    labels = features[:, 0] + random.normal(0, 0.1, len(features)) > 0.2
    scaled = (features - features.mean(axis=0)) / features.std(axis=0, ddof=1)
    plain = SVC(gamma=gamma, C=cost).fit(scaled, labels).decision_function(scaled)
    monkeypatch.setattr(SVC, "fit", None)
    (svm,) = fit_svms(features, labels, Solver("radial", gamma, 10**6, 1), [cost])
    assert svm.converged
    assert margins(svm, features) == pytest.approx(plain, abs=0.005)
    assert not fit_svms(features, labels, Solver("radial", gamma, 10, 1), [cost])[0].converged


def test_a_wide_kernel_or_too_little_memory_is_left_to_libsvm():
    points = np.random.default_rng(0).normal(size=(2000, 25))
    assert len(narrow.kernel_rows(points, 1, 1)) == 2000
    assert narrow.kernel_rows(points, 0.04, 1) is None
    assert narrow.kernel_rows(points, 1, 1e-6) is None


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_shortcuts_give_a_plain_standardised_svm(kernel):
    random = np.random.default_rng(0)
    features = random.dirichlet(np.ones(4), 150)[random.integers(150, size=300)]
    labels = features[:, 0] + random.normal(0, 0.1, 300) > 0.3
    scaled = (features - features.mean(axis=0)) / features.std(axis=0, ddof=1)
    # With a larger gamma the sigmoid kernel has several local solutions.
    gamma = 0.01 if kernel == "sigmoid" else 0.1
    fitted = fit_svms(features, labels, Solver(kernel, gamma, 10**6, 1), [0.1, 1])
    for cost, svm in zip([0.1, 1], fitted, strict=True):
        plain = SVC(kernel=KERNELS[kernel], gamma=gamma, C=cost).fit(scaled, labels)
        assert svm.converged
        assert margins(svm, features) == pytest.approx(plain.decision_function(scaled), abs=0.02)


def test_a_crawl_is_breadth_first_and_searches_a_hashtag_once(archive):
    asked = [str(search.query) for search in crawl(Request(parse("flood")), archive, 100, 250, 3)]
    assert asked[:2] == ["flood", "#river"]
    assert sorted(asked[2:4]) == ["#levee", "#news"]
    assert asked[4:] == ["#football", "#recipe"]


@pytest.mark.parametrize(("threshold", "queued"), [(2, ["#b"]), (3, [])])
def test_a_hashtag_must_be_in_more_posts_than_the_threshold(threshold, queued):
    posts = torhid.read(pl.DataFrame({"text": ["#a #b one", "#a #b #b two", "#a #b three"]}))
    assert next(crawl(Request(parse("#a")), posts, 1, 10, threshold)).queued == queued


def test_the_snowball_stops_at_its_limit(archive):
    assert len(snowball(Request(parse("#flood")), archive, 100, 50, 0, limit=50)) == 50
    assert len(snowball(Request(parse("#flood")), archive, 100, 50, 0, limit=1000)) > 150
