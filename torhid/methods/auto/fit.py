"""The steps of `auto`, from a seed and an archive to a fitted scorer and ranked terms."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from torhid.archive import Archive, Recording
from torhid.methods.auto import ambiguity, evidence, salience, terms
from torhid.methods.auto.lexicon import Floats
from torhid.methods.auto.pool import Pool, days
from torhid.methods.auto.scorer import THRESHOLD, AutoScorer
from torhid.methods.auto.teaching import taught
from torhid.methods.auto.timing import Timing
from torhid.methods.contract import Finding, Request
from torhid.methods.settings import Settings, setting
from torhid.query import Or, Query, Term

# With fewer distinct seed posts than this, more is asked of every other post.
_FEW_VOICES = 20


@dataclass(frozen=True)
class AutoSettings(Settings):
    """Settings of `auto`. None needs changing for a new subject or language."""

    hashtags: int = setting(50, "Most hashtags to list", low=0, high=10_000)
    keywords: int = setting(50, "Most keywords and phrases to list", low=0, high=10_000)
    use_times: bool = setting(True, "Let the times at which the seed is used count as evidence")
    sample_size: int = setting(60_000, "Most posts to learn from; all posts are scored", low=1_000)
    budget: int = setting(5_000, "Most posts to ask a live source for", low=1)


def fit(request: Request, source: Archive | Recording, settings: AutoSettings) -> Finding:
    """Learn a topic from an archive, or from what a crawl of a live source gathers."""
    if isinstance(source, Recording):
        from torhid.methods.auto.crawl import gather

        gather(request, source, settings.budget, lambda archive: fit(request, archive, settings))
        source = source.seen()
    seed, usable = Or.of([request.seed, request.accept]), ~source.mask(request.exclude)
    seeded = source.mask(seed) & usable
    if request.labels:
        # A seed post that a person ruled out teaches nothing about the seed's topic.
        seeded[list(source.rows_of(post for post, label in request.labels.items() if not label).values())] = (
            False
        )
    pool = Pool.draw(source, seeded, usable, settings.sample_size, request.random_state)
    likeness = salience.namelike(pool)
    scorer = _fit_scorer(pool, seed, likeness, settings.use_times)
    scorer = replace(scorer, muted=tuple(request.reject.terms()))
    if request.labels:
        scorer = taught(scorer, source, request.labels)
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
    return Finding(
        scorer,
        terms.hashtags(pool, table, holders, scores, scorer.salience, settings.hashtags),
        terms.keywords(pool, scores, likeness, settings.keywords),
        broader,
        notices=_notices(pool, scorer, scores, seed),
    )


def _voices(pool: Pool) -> float:
    return float(pool.voice[pool.seeded].sum())


def _fit_scorer(pool: Pool, seed: Query, likeness: Floats, use_times: bool) -> AutoScorer:
    weights = salience.salience(pool, likeness)
    pointing, least_level = evidence.pointing(pool, weights, seed)
    timing = Timing.learn(pool) if use_times else Timing()
    caution = 1 + 0.3 * max(0, 1 - _voices(pool) / _FEW_VOICES)
    scorer = AutoScorer(pool.lexicon, weights, pointing, timing, THRESHOLD * caution)
    found = (scorer.shares(pool.tokens, pool.features) @ pointing) * timing.at(
        days(pool.posts), timing.absent
    )
    level = max(evidence.level(found[~pool.seeded], pool.weight[~pool.seeded]), least_level, 1e-12)
    return replace(scorer, evidence=pointing / level)


def _scores(pool: Pool, scorer: AutoScorer) -> Floats:
    return np.where(pool.seeded, 1, scorer.judge(scorer.shares(pool.tokens, pool.features), days(pool.posts)))


def _notices(pool: Pool, scorer: AutoScorer, scores: Floats, seed: Query) -> list[str]:
    notices = []
    if _voices(pool) < _FEW_VOICES:
        notices.append(
            f"The evidence is thin: without copies and repeats, the seed's posts count as {_voices(pool):.0f}. "
            "Fewer posts were kept than usual. Add seeds, or label a few posts."
        )
    elif pool.seeded.mean() < 0.5 and (scores >= 0.5).sum() < 1.05 * pool.seeded.sum():
        notices.append(
            "Few other posts resemble the seed's clearly enough to be kept. Look at the posts left out; accept "
            "terms or lower the cut-off to take more."
        )
    tokens = pl.Series([token for term in seed.terms() for token in term.tokens])
    own = (pool.lexicon.whole(tokens) + pool.lexicon.inner(tokens)).sum(axis=0) > 0
    if groups := ambiguity.senses(pool, scorer.salience, own):
        one, other = (", ".join(group) for group in groups)
        notices.append(
            f"The seed seems to name two unrelated topics, or one in two languages: one with {one}, and one with "
            f"{other}. Both are kept. To keep one, exclude the other's terms."
        )
    return notices
