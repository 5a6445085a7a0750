"""The steps of `auto`, from a seed and an archive to a fitted scorer and ranked terms."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from torhid.archive import Archive, Recording
from torhid.methods.auto import crawl, salience
from torhid.methods.auto.core import Core
from torhid.methods.auto.groundwork import Groundwork
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.auto.terms import Lists
from torhid.methods.auto.vocabulary import Vocabulary
from torhid.methods.contract import Finding, Meanings, Request, Scorer, too_few_posts
from torhid.methods.matching import QueryScorer
from torhid.methods.seed import SeedSettings, companions
from torhid.query import Or, matched_tokens
from torhid.tokens import Floats, Mask

#: Raised whenever the same posts and settings would give another topic. Studies record it.
VERSION = "2"


def gather(request: Request, source: Recording, settings: AutoSettings) -> Finding:
    """Learn a topic from what a crawl of a live source finds."""
    # A model that cannot be had must stop the run before any post is paid for.
    settings.open_model()
    crawl.gather(request, source, settings.budget, lambda archive: fit(request, archive, settings))
    found = source.seen()
    return fit(request, found, settings) if found.count(request.seed) else Finding(QueryScorer(request.seed))


def fit(
    request: Request, archive: Archive, settings: AutoSettings, collected: Floats | None = None
) -> Finding:
    """Learn a topic from an archive. `collected` is each post's chance of being in it, if some had less."""
    model = settings.open_model()
    versions = {"auto": VERSION, "sentence model": model.fingerprint if model else "none"}
    # Sums are split among threads, so their last digits would depend on how many there are.
    with threadpool_limits(1, "blas"):
        core = Core.find(request, archive, model, settings)
        if (posts := int(core.posts.sum())) < settings.least_posts:
            notice = too_few_posts(posts, "auto", settings.least_posts)
            hashtags = companions(request, archive, SeedSettings())
            return Finding(QueryScorer(core.query), hashtags, notices=[notice], versions=versions)
        return _directed(Groundwork.lay(archive, core, settings, collected), versions, request)


def list_terms(request: Request, archive: Archive, scorer: Scorer, kept: Mask) -> Finding:
    """List the terms of the posts that a saved scorer keeps."""
    settings, seed = AutoSettings(), Or.of([request.seed, request.accept])
    usable = ~archive.mask(request.exclude)
    sample = Sample.draw(archive, archive.mask(seed) & usable, usable, settings, request.random_state)
    subject = Vocabulary.of(sample, salience.namelike(sample, settings)).subject
    lists = Lists(sample, subject, kept[sample.rows], sample.core, seed, None, settings)
    return _listed(scorer, lists, request)


def _directed(work: Groundwork, versions: dict[str, str], request: Request) -> Finding:
    """Build on the groundwork with rejected terms, labels and decisions on groups."""
    sample, scorer = work.sample, replace(work.scorer, reject=request.reject)
    if request.labels:
        from torhid.methods.auto.teaching import taught

        scorer = taught(scorer, work, request.labels)
    seeded = request.seed.mask(sample.tokens)
    posts = scorer.posts(sample.tokens, sample.days, sample.features)
    kept, blend = scorer.judge(posts) >= 1 / 2, scorer.blend
    wider = np.zeros(len(sample), bool)
    if blend.edge > blend.wide:
        wider = replace(scorer, blend=replace(blend, edge=blend.wide)).judge(posts) >= 1 / 2
    directed = seeded | request.accept.mask(sample.tokens)
    kept |= directed
    for decision in request.groups.values():
        members = np.isin(sample.wordings, decision.wordings) & (~directed | decision.with_seed)
        kept[members], wider[members] = decision.kept, False
    wider &= ~kept
    lists = Lists(
        sample, work.vocabulary.subject, kept, seeded, work.core.query, work.core.encoder, scorer.settings
    )
    read = work.reading
    return replace(
        _listed(scorer, lists, request),
        notices=list(_notices(work, wider)),
        spellings=work.core.candidates,
        meanings=None if read is None else Meanings(sample.rows[read.rows], read.centred),
        wider=sample.wordings[wider],
        versions=versions,
        revise=partial(_revised, work, versions),
    )


def _revised(work: Groundwork, versions: dict[str, str], request: Request) -> Finding | None:
    with threadpool_limits(1, "blas"):
        return _directed(work, versions, request) if work.core.serves(request) else None


def _listed(scorer: Scorer, lists: Lists, request: Request) -> Finding:
    """Cut the lists to length. Terms that the topic will not show must not use up their places."""
    named = [*request.seed.terms(), *request.reject.terms()]
    unlisted = matched_tokens(*(term for term in named if len(term.tokens) == 1))
    listed = ~pl.col("term").is_in([*unlisted, *(term.text for term in named)])
    return Finding(
        scorer,
        lists.hashtags().filter(listed).head(lists.settings.hashtags),
        lists.keywords().filter(listed).head(lists.settings.keywords),
        lists.broader().filter(listed),
    )


def _notices(work: Groundwork, wider: Mask) -> Iterator[str]:
    sample, settings = work.sample, work.settings
    if settings.model is not None and work.core.encoder is None:
        yield (
            "The seed's posts are in a language that the sentence model lacks, so they were judged by their "
            "words alone. To use their meaning, set model to a multilingual one."
        )
    if (voices := sample.voice[sample.core].sum()) < settings.few_posts:
        yield (
            f"The evidence is thin: without copies and repeats, the seed's posts count as {voices:.0f}. "
            "Look through the groups before you rely on the added posts."
        )
    if wider.sum() >= sample.core.sum():
        yield (
            "The seed's posts are a small part of a wider topic, and the narrow reading was taken. The wider "
            "one is the first of the groups."
        )
