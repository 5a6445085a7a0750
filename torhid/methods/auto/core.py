"""The core of a topic: the seed, and those of its spellings whose posts are of the same topic."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from torhid.archive import Archive
from torhid.archive.vectors import vectors_of
from torhid.copies import first_copies
from torhid.meaning import Encoder, Vectors, unit, word_vectors
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.contract import Request
from torhid.methods.spellings import Spelling, find_spellings, respelled
from torhid.query import And, Not, Or, Query, Term, matched_tokens
from torhid.tokens import Mask, Rows


@dataclass(frozen=True, eq=False)
class Core:
    """The `query` for the seed, its spellings and the accepted terms, and the `posts` that match it.

    Attributes
    ----------
    usable : ndarray
        Which posts of the archive to learn from: those of the core's occasion that are not excluded.
    candidates : list of Spelling
        All the spellings that the archive has, whether taken or not.
    encoder : Encoder or None
        The sentence model, if it has the language of the seed's posts.
    """

    request: Request
    query: Query
    posts: Mask
    usable: Mask
    candidates: list[Spelling]
    encoder: Encoder | None

    @classmethod
    def find(cls, request: Request, archive: Archive, model: Encoder | None, settings: AutoSettings) -> Core:
        usable, seeded = ~archive.mask(request.exclude), archive.mask(request.seed)
        drawn = archive.shuffled(
            np.flatnonzero(seeded & usable), request.random_state, settings.sample_size // 20
        )
        own = drawn[first_copies(archive.tokens(drawn))[: settings.core_posts]]
        encoder = model if model and model.has_language_of(archive.tokens(own)) else None
        candidates = find_spellings(archive, request.seed)
        tried = _allowed(candidates, request)[: settings.spellings]
        taken = _of_same_topic(archive, request, tried, own, usable & ~seeded, encoder, settings)
        query = Or.of([respelled(request.seed, taken), request.accept])
        posts = archive.mask(query) & usable
        usable &= _occasion(archive, query, posts, request.random_state, settings) | posts
        return cls(request, query, posts, usable, candidates, encoder)

    def serves(self, request: Request) -> bool:
        """Say whether another request has this very core."""
        first, second = (
            (each.seed, each.accept, each.exclude, each.random_state, _allowed(self.candidates, each))
            for each in (self.request, request)
        )
        return first == second


def _allowed(spellings: list[Spelling], request: Request) -> list[Spelling]:
    rejected = {Term.of(f"#{term.text}") for term in request.reject.terms()} | set(request.reject.terms())
    return [each for each in spellings if each.form not in rejected]


def _occasion(archive: Archive, query: Query, core: Mask, random_state: int, settings: AutoSettings) -> Mask:
    """Mark the posts of the occasion that the core is one subject of, such as a debate, or else all posts.

    Beside everyday posts, all of an occasion would look like the core. It shows in a hashtag that most of the
    core has, and that has far more posts than the core.
    """
    everything = np.ones(len(archive), bool)
    drawn = archive.shuffled(np.flatnonzero(core), random_state, settings.core_posts)
    tags = archive.tokens(drawn).hashtags()
    own = [token[1:] for token in matched_tokens(query) if token.startswith("#")]
    others = tags.explode().drop_nulls().value_counts().filter(~pl.col("hashtags").is_in(own))
    if others.is_empty():
        return everything
    commonest = others.sort("count", "hashtags", descending=True)["hashtags"][0]
    forms = [commonest, f"{commonest}s", commonest.removesuffix("s")]
    with_tag, with_own = (tags.list.set_intersection(names).list.len().gt(0).sum() for names in (forms, own))
    if 2 * with_tag < len(tags):
        return everything
    occasion = archive.mask(Or.of(Term.of(f"#{form}") for form in forms))
    # A hashtag is on few of its topic's posts, so a somewhat commoner one may be of the same topic.
    times = settings.occasion_of_hashtag if 2 * with_own > len(tags) else settings.widest
    is_occasion = times * core.sum() <= occasion.sum() < (~occasion).sum() * settings.widest
    return occasion if is_occasion else everything


def _of_same_topic(
    archive: Archive,
    request: Request,
    spellings: list[Spelling],
    own: Rows,
    unseeded: Mask,
    encoder: Encoder | None,
    settings: AutoSettings,
) -> list[Spelling]:
    """Keep the spellings whose posts resemble the seed's, of which `own` is a sample.

    The seed's own letters are believed unless their posts clearly differ. Other forms must prove themselves,
    against the posts of the seed and those letters together.
    """
    seed = request.seed
    found = archive.rows_matching(
        [And.of([respelled(seed, [each]), Not(seed), Not(request.exclude)]) for each in spellings]
    )
    drawn = [archive.shuffled(rows, request.random_state, settings.spelling_posts) for rows in found]
    if not any(map(len, drawn)):
        return []
    unspelled = unseeded.copy()
    unspelled[np.concatenate(found)] = False
    sets = [
        own,
        archive.shuffled(np.flatnonzero(unspelled), request.random_state, settings.background_posts // 2),
        *drawn,
    ]
    rows = np.concatenate(sets)
    if encoder is None:
        vectors = word_vectors(archive.tokens(rows).without(matched_tokens(respelled(seed, spellings))))
    else:
        vectors = vectors_of(archive, rows, encoder)
    seeded, background, *others = np.split(vectors, np.cumsum([len(each) for each in sets])[:-1])
    # Where few posts lack these spellings, they are of the same topic too, and tell nothing of other ones.
    centre = background.sum(axis=0) / max(len(background), 1) * min(2 * float(unspelled.mean()), 1)
    seeded, *others = (unit(each - centre) for each in (seeded, *others))
    posts = {each: held for each, held in zip(spellings, others, strict=True) if len(held)}

    same = [each for each in posts if each.kind == "same"]
    if len(seeded) >= settings.least_posts:
        same = [each for each in same if sum(_likeness(posts[each], seeded)) >= settings.same_spelling]
    known = np.concatenate([seeded, *(posts[each] for each in same)])
    close = [each for each in posts if each.kind != "same" and len(known) >= settings.least_posts]
    return [*same, *(each for each in close if _likeness(posts[each], known)[0] >= settings.close_spelling)]


def _likeness(posts: Vectors, known: Vectors) -> tuple[float, float]:
    """Say how near the posts are to the known ones, where those are 1 from each other, and its error."""
    total = known.sum(axis=0)
    own = (known @ total - (known * known).sum(axis=1)) / max(len(known) - 1, 1)
    level = max(float(own.mean()), 1e-6)
    error = own.std() * np.sqrt(1 / len(posts) + 1 / len(known))
    return float(posts.mean(axis=0) @ total) / len(known) / level, float(error) / level
