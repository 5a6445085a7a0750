"""Whether two rows with one id are surely one post.

An id alone never settles it: it may be a row's number, or that of the post under which a comment stands.
"""

import polars as pl

from torhid.readers.ids import bare_text, x_time

COMPARED = ["id", "text", "created_at", "author", "platform"]
LINK = r"https?://\S*|pic\.twitter\.com/\S*"
#: The end of a text that was cut short, with what may be left of a link, and any link to the whole.
CUT_END = r"[a-zA-Z:/.]{0,8} ?(?:…|\.\.\.)(?: https?://\S+)?\s*$"

#: Two people, or one person twice, rarely write this many of the same words by chance.
_TELLING_WORDS = 5
_SHARED_WORDS = 0.7
_ID = pl.col("id")


def is_universal(ids: pl.Expr) -> pl.Expr:
    """Say which ids name one post wherever they are met, unlike a row number or a rounded id."""
    return ids.str.contains(r"^(?:[a-z]+:\S{8,}|\d{15,}(?:_\d+)?)$") & ~ids.str.contains(r"^\d{15}0+$")


def differing(pairs: pl.DataFrame) -> pl.DataFrame:
    """Keep the pairs that may be two posts. The columns of the earlier end in ``_held``."""
    first, second = map(bare_text, _both("text"))
    identical = (first == second) & _agree("author") & _agree("created_at") & _agree("platform")
    copies = is_universal(_ID) & _agree("platform") & (_copied() | _vouched_for_by_x() | _edited())
    unequal = pl.any_horizontal(pl.Expr.ne_missing(*_both(name)) for name in COMPARED[1:])
    # Each test is slower than the last, and is made on fewer pairs.
    return pairs.filter(unequal).filter(~identical.fill_null(False)).filter(~copies.fill_null(False))


def _both(name: str) -> tuple[pl.Expr, pl.Expr]:
    return pl.col(name), pl.col(f"{name}_held")


def _agree(name: str) -> pl.Expr:
    """Say whether two values are equal, or one is unknown."""
    first, second = _both(name)
    return (first == second).fill_null(True)


def _authors_agree() -> pl.Expr:
    """Allow for one tool giving the account's number, and another its name."""
    first, second = (name.str.to_lowercase() for name in _both("author"))
    numbered = [name.str.contains(r"^(?:\d+$|did:)") for name in (first, second)]
    return ((first == second) | (numbered[0] != numbered[1])).fill_null(True)


def _times_agree() -> pl.Expr:
    """Allow for a spreadsheet that has dropped the seconds."""
    first, second = _both("created_at")
    cuts = [
        (rough == exact.dt.truncate(unit))
        for rough, exact in ((first, second), (second, first))
        for unit in ("1s", "1m")
    ]
    return pl.any_horizontal(first == second, *cuts).fill_null(True)


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(LINK, "").str.to_lowercase().str.extract_all(r"\w+")


def _same_telling_words() -> pl.Expr:
    first, second = map(_words, _both("text"))
    return (first == second) & (first.list.len() >= _TELLING_WORDS)


def _copied() -> pl.Expr:
    """Say whether nothing conflicts, and one text is the other as another tool cut or cleaned it."""
    texts = _both("text")
    # X's short links stand for others, which some tools write out.
    shortened = pl.any_horizontal(text.str.contains("://t.co/", literal=True) for text in texts)

    def plain(text: pl.Expr) -> pl.Expr:
        linkless = pl.when(shortened).then(text.str.replace_all(LINK, "")).otherwise(text)
        return linkless.str.replace_all(r"\s+", "")

    def is_cut(short: pl.Expr, whole: pl.Expr) -> pl.Expr:
        start = plain(short.str.replace(CUT_END, ""))
        is_marked = short.str.contains(CUT_END) & (start != "")
        # Three dots are also what people type.
        is_likely = short.str.contains("…", literal=True) | (short.str.len_chars() >= 100)
        return is_marked & is_likely & plain(whole).str.starts_with(start)

    equal = (plain(texts[0]) == plain(texts[1])) & (plain(texts[0]) != "")
    alike = equal | is_cut(*texts) | is_cut(*texts[::-1]) | _same_telling_words()
    return alike & _authors_agree() & _times_agree()


def _vouched_for_by_x() -> pl.Expr:
    """Say whether the time that X's id holds is the rows' own, in some zone, and the texts are alike."""
    made = x_time(_ID)
    fits = []
    for time in _both("created_at"):
        # A time that was taken from the id proves nothing.
        gap = pl.when(time != made).then((time - made).dt.total_seconds())
        in_a_zone = (gap.abs() <= 14 * 3600 + 60) & ((gap + 60) % 900 <= 120)
        fits.append(in_a_zone | ((time == time.dt.truncate("1d")) & (gap.abs() <= 24 * 3600)))
    is_own = made.is_not_null() & pl.coalesce(fits[0] & fits[1], *fits)
    first, second = (_words(text.str.replace(CUT_END, "")).list.unique() for text in _both("text"))
    fewer = pl.min_horizontal(first.list.len(), second.list.len())
    overlapping = (fewer >= _TELLING_WORDS) & (
        first.list.set_intersection(second).list.len() >= _SHARED_WORDS * fewer
    )
    words, words_held = map(_words, _both("text"))
    # An account may have been renamed between two collections.
    return is_own & (
        (_authors_agree() & (overlapping | ((words == words_held) & (fewer > 0)))) | _same_telling_words()
    )


def _edited() -> pl.Expr:
    """Say whether an address on Bluesky or Mastodon names one post, whose text or time has changed."""
    same_time, same_text, same_author = (
        pl.Expr.eq(*_both(name)) for name in ("created_at", "text", "author")
    )
    is_status = _ID.str.contains("/statuses/", literal=True) | (pl.col("platform") == "mastodon")
    on_mastodon = is_status & _authors_agree() & same_time
    # Handles change, and a record can be written anew, with a new time.
    rewritten = same_author & same_time.is_not_null()
    return on_mastodon | (_ID.str.starts_with("at://") & (rewritten | (same_time & same_text)))
