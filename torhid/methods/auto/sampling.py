"""The bounded sample that `auto` learns from. It serves a rare seed as well as a common one."""

from functools import partial

import numpy as np
import polars as pl

from torhid.archive import Archive, Part
from torhid.hashing import lots
from torhid.methods.auto.lexicon import positions
from torhid.methods.auto.settings import AutoSettings
from torhid.tokens import Floats, Mask, Rows


def draw(
    archive: Archive, seeded: Mask, usable: Mask, settings: AutoSettings, random_state: int
) -> tuple[Rows, Floats]:
    """Return at most about `sample_size` usable rows, in a seeded order, and each one's chance of that.

    Beyond that size, it favours the seed's posts and those with *leads*: tokens that go with the seed.
    """
    size = settings.sample_size
    if usable.sum() <= size:
        rows = archive.shuffled(np.flatnonzero(usable), random_state)
        return rows, np.ones(len(rows))
    luck = lots(archive.hashes, random_state)
    seed_chance = min(1, settings.seed_share * size / seeded.sum())
    leads = _leads(
        archive,
        np.flatnonzero(seeded & (luck < seed_chance)),
        size * (1 - settings.seed_share - settings.random_share),
        settings.leads,
    )
    chances = np.concatenate(list(archive.map(partial(_best_chance, leads), title="Sampling")))
    chances = np.maximum(chances, settings.random_share * size / usable.sum())
    chances[seeded] = seed_chance
    rows = archive.shuffled(np.flatnonzero(usable & (luck < chances)), random_state)
    return rows, chances[rows].astype(float)


def _leads(archive: Archive, seed_rows: Rows, room: float, most: int) -> pl.DataFrame:
    tokens = archive.tokens(seed_rows)
    with_seed = np.bincount(tokens.counts().indices, minlength=len(tokens.vocabulary))
    table = pl.DataFrame({"token": tokens.vocabulary, "with_seed": with_seed}).filter(pl.col("with_seed") > 1)
    # The word of a hashtag is a lead too, though it is seldom written beside it.
    table = table.with_columns(pl.col("token").str.strip_prefix("#")).group_by("token").sum()
    uses = np.sum(list(archive.map(partial(_uses, table["token"]), title="Sampling")), axis=0)
    lift = pl.col("with_seed") / len(seed_rows) / (pl.col("uses") / len(archive))
    table = (
        table.with_columns(uses=uses).with_columns(merit=pl.col("with_seed") * lift.log()).filter(lift > 1.5)
    )
    leads = table.sort("merit", "token", descending=True).head(most)
    # Rare leads are taken whole, and the common ones share what room is left.
    counts = np.sort(leads["uses"].to_numpy())
    quotas = (room - np.cumsum(counts) + counts) / np.arange(len(counts), 0, -1)
    return leads.select("token", chance=(float(quotas.max(initial=0)) / pl.col("uses")).clip(upper_bound=1))


def _places(names: pl.Series, part: Part) -> Rows:
    return positions(part.tokens.vocabulary.str.strip_prefix("#"), names)


def _uses(names: pl.Series, part: Part) -> Rows:
    places = _places(names, part) + 1
    token_uses = np.bincount(part.tokens.codes, minlength=len(places))
    return np.bincount(places, token_uses, len(names) + 1)[1:].astype(int)


def _best_chance(leads: pl.DataFrame, part: Part) -> np.typing.NDArray[np.float32]:
    tokens, places = part.tokens, _places(leads["token"], part)
    found = np.flatnonzero((places >= 0)[tokens.codes])
    chances = np.zeros(len(part), np.float32)
    np.maximum.at(
        chances,
        tokens.rows_at(found),
        leads["chance"].cast(pl.Float32).to_numpy()[places[tokens.codes[found]]],
    )
    return chances
