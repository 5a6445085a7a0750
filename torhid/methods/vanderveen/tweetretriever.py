"""The final application of van der Veen (2015, sections 6.2.1 and 6.4.2).

Rank keywords from the seed's posts, retrieve the posts of the best, keep those that a classifier calls a
match, and then discard every post of a keyword that had too many no-matches.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from torhid.archive import Archive, Recording
from torhid.errors import TorhidError
from torhid.methods.background import draw_background, search_background
from torhid.methods.contract import Finding, Method, Request
from torhid.methods.vanderveen import keywords, noise, volume
from torhid.methods.vanderveen.bayes import NaiveBayes
from torhid.methods.vanderveen.scorer import Classifier, KeywordFilter
from torhid.methods.vanderveen.settings import TweetRetrieverSettings
from torhid.methods.vanderveen.svm import PolynomialSvm
from torhid.progress import track
from torhid.query import And, Not, Query, Term, matched_tokens
from torhid.reading import read
from torhid.tokens import Tokens

#: The thesis's 24 moments of 15 days.
LIVE_DAYS = 360
#: With fewer everyday posts than this for each seed post, a classifier calls nearly everything a match.
MIN_BACKGROUND_RATIO = 0.1

#: Measures the posts of these terms, as `volume.amounts_in` does.
Amounts = Callable[[list[str]], pl.DataFrame]


def _fit(request: Request, archive: Archive, settings: TweetRetrieverSettings) -> Finding:
    def amounts(names: list[str]) -> pl.DataFrame:
        density = _density(archive, settings.days, settings) if settings.volume == "density" else None
        return volume.amounts_in(archive, request.seed, names, density)

    return _find(request, *training_posts(request, archive, settings), amounts, lambda _: archive, settings)


def _gather(request: Request, source: Recording, settings: TweetRetrieverSettings) -> Finding:
    found = source.search(request.seed, settings.seed_posts)
    seeded = found.take(np.flatnonzero(found.mask(_usable(request))))
    if not len(seeded):
        raise TorhidError(f"The search for {request.seed} gave no post to learn from. Try a commoner seed.")

    def amounts(names: list[str]) -> pl.DataFrame:
        estimates = settings.volume == "density" or source.count(request.seed) is None
        density = _density(seeded, settings.days or LIVE_DAYS, settings) if estimates else None
        return volume.amounts_from(source, request.seed, names, density)

    def retrieve(names: list[str]) -> Archive:
        for name in track(names, "Retrieving keywords"):
            source.search(Term.of(name), settings.posts_per_keyword)
        return source.seen()

    others = partial(search_background, source, request.seed, seeded.tokens())
    return _find(request, seeded, _background(request, seeded, others, settings), amounts, retrieve, settings)


def training_posts(
    request: Request, archive: Archive, settings: TweetRetrieverSettings
) -> tuple[Archive, Archive]:
    """Return an archive's newest posts with the seed, and a sample of those without."""
    seeded = archive.search(_usable(request), settings.seed_posts)
    return seeded, _background(request, seeded, lambda _: archive, settings)


def _usable(request: Request) -> Query:
    return And.of([request.seed, Not(request.exclude)])


def _background(
    request: Request, seeded: Archive, others: Callable[[int], Archive], settings: TweetRetrieverSettings
) -> Archive:
    """Draw the thesis's "not-dataset" from the user's file, or else from ``others(size)``."""
    size = round(settings.background_ratio * len(seeded))
    posts = others(size) if settings.background is None else read(settings.background)
    return draw_background(posts, request.seed, size, request.random_state)


def _density(span: Archive, days: float | None, settings: TweetRetrieverSettings) -> volume.Density:
    return volume.Density.over(span, settings.moments, settings.posts_per_moment, days)


def _ranking(
    request: Request, seeded: Archive, background: Archive, amounts: Amounts, settings: TweetRetrieverSettings
) -> pl.DataFrame:
    """Return `term` and `score`, best first, by the ranker that the settings name."""
    if settings.ranker == "termfreq":
        ranked = keywords.term_freq(seeded.tokens(), settings.min_count)
    else:
        ranked = keywords.prob_fact(seeded.tokens(), background.tokens(), settings.min_count)
    ranked = ranked.filter(~pl.col("term").is_in(matched_tokens(request.reject)))
    if settings.ranker != "overlap":
        return ranked
    return keywords.overlap(amounts(ranked["term"].head(settings.candidates).to_list()))


def train(match: Tokens, no_match: Tokens, settings: TweetRetrieverSettings) -> Classifier:
    """Fit the classifier that the settings name."""
    if settings.classifier == "bayes":
        return NaiveBayes.fit(match, no_match)
    return PolynomialSvm.fit(
        match, no_match, settings.degree, settings.gamma, settings.coef0, settings.cost, settings.tolerance
    )


def _classifier(
    request: Request, stream: Archive, seeded: Archive, background: Archive, settings: TweetRetrieverSettings
) -> Classifier:
    hidden = [] if settings.keep_seed else matched_tokens(request.seed)
    match, no_match = (posts.tokens().without(hidden) for posts in (seeded, background))
    classifier = train(match, no_match, settings)
    if settings.adaptive and isinstance(classifier, NaiveBayes):
        rows = np.flatnonzero(stream.mask(_usable(request)))
        unseen = rows[~np.isin(stream.hashes[rows], seeded.hashes)]
        for part, own in zip(stream.parts, stream.split_rows(unseen), strict=True):
            classifier = classifier.updated(part.tokens.take(own).without(hidden))
    return classifier


def _find(
    request: Request,
    seeded: Archive,
    background: Archive,
    amounts: Amounts,
    retrieve: Callable[[list[str]], Archive],
    settings: TweetRetrieverSettings,
) -> Finding:
    """Rank keywords, `retrieve` an archive that has the posts of the best, and filter those."""
    if len(background) <= MIN_BACKGROUND_RATIO * len(seeded):
        return _without_background(seeded, background, settings)
    ranking = _ranking(request, seeded, background, amounts, settings)
    best = ranking.head(settings.keywords)
    stream = retrieve(best["term"].to_list())
    scorer = KeywordFilter(_classifier(request, stream, seeded, background, settings), tuple(best["term"]))
    limit = np.inf if settings.max_ratio is None else settings.max_ratio
    tally = noise.with_verdicts(noise.added_up(stream.map(scorer.tally, title="Classifying")), limit)
    table = best.select("term", "score").join(tally, on="term", maintain_order="left")
    kept, dropped = (table.filter(dropped=verdict).drop("dropped", "ratio") for verdict in (False, True))
    is_hashtag = pl.col("term").str.starts_with("#")
    scorer = replace(scorer, dropped=tuple(dropped["term"]))
    return Finding(
        scorer,
        hashtags=kept.filter(is_hashtag),
        keywords=kept.filter(~is_hashtag),
        broader=dropped.filter(is_hashtag),
        notices=_notices(scorer, seeded, settings),
        details={"ranking": ranking, "tally": tally, "seed_posts": seeded, "background": background},
    )


def _notices(scorer: KeywordFilter, seeded: Archive, settings: TweetRetrieverSettings) -> list[str]:
    notices = []
    if not scorer.keywords:
        notices.append(f"No word is in the seed's posts {settings.min_count} times. Lower min_count.")
    if settings.classifier == "svm" and (scorer.classifier.margins(seeded.tokens()) < 0).mean() > 0.5:
        notices.append("The SVM rejects most of the seed posts that it was trained on. Try gamma=1.")
    if scorer.dropped:
        notices.append(f"Dropped as noisy, with their posts that lack the seed: {', '.join(scorer.dropped)}.")
    return notices


def _without_background(seeded: Archive, background: Archive, settings: TweetRetrieverSettings) -> Finding:
    """List terms by TermFreq, the one step that needs no everyday posts, and add no post."""
    ranking = keywords.term_freq(seeded.tokens(), settings.min_count)
    is_hashtag = pl.col("term").str.starts_with("#")
    notice = (
        f"Only {len(background):,} posts lack the seed, too few to train a filter, so terms are "
        "ranked by frequency and no post is added. Set background to a file of everyday posts."
    )
    return Finding(
        KeywordFilter(NaiveBayes.fit(seeded.tokens(), background.tokens()), ()),
        hashtags=ranking.filter(is_hashtag).head(settings.keywords),
        keywords=ranking.filter(~is_hashtag).head(settings.keywords),
        notices=[notice],
        details={"ranking": ranking, "seed_posts": seeded, "background": background},
    )


METHOD = Method("tweetretriever", TweetRetrieverSettings, _fit, KeywordFilter.restore, _gather)
