"""The steps of `auto`, from a seed and an archive to a fitted scorer and ranked terms."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from torhid.archive import Archive, Recording
from torhid.methods.auto import ambiguity, crawl, salience, terms
from torhid.methods.auto.evidence import Weighing
from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.pool import Pool, days
from torhid.methods.auto.scorer import THRESHOLD, AutoScorer
from torhid.methods.auto.teaching import taught
from torhid.methods.auto.timing import Timing
from torhid.methods.contract import Finding, Request
from torhid.methods.matching import QueryScorer
from torhid.methods.settings import Settings, setting
from torhid.query import Or, Query, Term
from torhid.tokens import Mask

# With fewer distinct seed posts than this, more is asked of every other post.
_FEW_VOICES = 20
_MOST_CAUTION = 0.25


@dataclass(frozen=True)
class AutoSettings(Settings):
    """Settings of `auto`. None needs changing for a new subject or language."""

    hashtags: int = setting(50, "Most hashtags to list", low=0, high=10_000)
    keywords: int = setting(50, "Most keywords and phrases to list", low=0, high=10_000)
    use_times: bool = setting(True, "Let the times at which the seed is used count as evidence")
    sample_size: int = setting(60_000, "Most posts to learn from; all posts are scored", low=1_000)
    budget: int = setting(5_000, "Most posts to ask a live source for", low=1)


def gather(request: Request, source: Recording, settings: AutoSettings) -> Finding:
    """Learn a topic from what a crawl of a live source finds."""
    crawl.gather(request, source, settings.budget, lambda archive: fit(request, archive, settings))
    found = source.seen()
    return fit(request, found, settings) if found.count(request.seed) else Finding(QueryScorer(request.seed))


def fit(request: Request, source: Archive, settings: AutoSettings) -> Finding:
    """Learn a topic from an archive."""
    seed = Or.of([request.seed, request.accept])
    pool, likeness, scorer, own = _groundwork(request, source, seed, settings)
    scorer = replace(scorer, muted=tuple(request.reject.terms()))
    if request.labels:
        scorer = taught(scorer, source, request.labels)
    scorer = _without_words(scorer, request.reject)
    wanted = [term.text for term in seed.terms()]
    broader = terms.broader(
        terms.hashtag_table(pool, _scores(pool, scorer))[0].filter(~pl.col("term").is_in(wanted))
    )
    scorer = replace(scorer, muted=(*scorer.muted, *map(Term.of, broader["term"])))
    scores = _scores(pool, scorer)
    table, holders = terms.hashtag_table(pool, scores)
    unlisted = [term.text for query in (request.seed, request.reject) for term in query.terms()]
    table = table.filter(
        ~pl.col("term").is_in([*unlisted, *(f"#{name}" for name in unlisted), *broader["term"]])
    )
    hashtags = terms.hashtags(pool, table, holders, scores, scorer.salience, wanted, settings.hashtags)
    return Finding(
        scorer,
        hashtags,
        terms.keywords(pool, scores, likeness, settings.keywords),
        broader,
        notices=_notices(pool, scorer, scores, own, unlisted=hashtags.is_empty() and not broader.is_empty()),
    )


def _voices(pool: Pool) -> float:
    return float(pool.voice[pool.seeded].sum())


class _Groundwork(NamedTuple):
    """What the seed alone teaches. `own` marks the seed's own features."""

    pool: Pool
    likeness: Floats
    scorer: AutoScorer
    own: Mask


# Each archive's latest groundwork, so that rejecting a term or adding a label takes a moment.
_latest: WeakKeyDictionary[Archive, tuple[Hashable, _Groundwork]] = WeakKeyDictionary()


def _groundwork(request: Request, archive: Archive, seed: Query, settings: AutoSettings) -> _Groundwork:
    usable = ~archive.mask(request.exclude)
    seeded = archive.mask(seed) & usable
    # A seed post that a person ruled out teaches nothing about the seed's topic.
    ruled_out = [post for post, label in request.labels.items() if not label]
    if ruled_out:
        seeded[list(archive.rows_of(ruled_out).values())] = False
    key = (seed, request.exclude, archive.digest(seeded), request.random_state, settings)
    if (known := _latest.get(archive)) and known[0] == key:
        return known[1]
    pool = Pool.draw(archive, seeded, usable, settings.sample_size, request.random_state)
    likeness = salience.namelike(pool)
    weights = salience.salience(pool, likeness)
    timing = Timing.learn(pool) if settings.use_times else Timing()
    weighing = Weighing(pool, weights, seed, timing.at(days(pool.posts), timing.absent))
    evidence = weighing.evidence()
    threshold = THRESHOLD * (1 + _MOST_CAUTION * max(0, 1 - _voices(pool) / _FEW_VOICES))
    scorer = AutoScorer(pool.lexicon, weights, evidence, weighing.context(evidence), timing, threshold)
    groundwork = _Groundwork(pool, likeness, scorer, np.logical_or(*weighing.seed_features))
    _latest[archive] = key, groundwork
    return groundwork


def _without_words(scorer: AutoScorer, reject: Query) -> AutoScorer:
    """A rejected word is no evidence inside other hashtags either."""
    words = [term.text for term in reject.terms() if len(term.tokens) == 1 and not term.is_hashtag]
    rejected = scorer.lexicon.whole(pl.Series(words, dtype=pl.String)).sum(axis=0) > 0
    return replace(scorer, evidence=np.where(rejected, 0, scorer.evidence))


def _scores(pool: Pool, scorer: AutoScorer) -> Floats:
    return np.where(pool.seeded, 1, scorer.judge(scorer.shares(pool.tokens, pool.features), days(pool.posts)))


def _notices(pool: Pool, scorer: AutoScorer, scores: Floats, own: Mask, unlisted: bool) -> list[str]:
    notices = []
    if _voices(pool) < _FEW_VOICES:
        notices.append(
            "The evidence is thin: without copies and repeats, the seed's posts count as "
            f"{_voices(pool):.0f}. Fewer posts were kept than usual. Add seeds, or label a few posts."
        )
    elif pool.seeded.mean() < 0.5 and (unlisted or (scores >= 0.5).sum() < 1.05 * pool.seeded.sum()):
        notices.append(
            "Few other posts or hashtags stand out from the rest of the archive, so the dataset may be far "
            "from complete. Look at the broader hashtags and the posts left out; accept terms or lower the "
            "cut-off to take more. If the archive is mostly on topic, add everyday posts for contrast."
        )
    if groups := ambiguity.senses(pool, scorer.salience, own):
        one, other = (", ".join(group) for group in groups)
        notices.append(
            f"The seed may name two unrelated topics: its posts with {one} and those with {other} share few "
            "terms. Both are kept. They may also be two sides or languages of one topic, so read some before "
            "you exclude either's terms."
        )
    return notices
