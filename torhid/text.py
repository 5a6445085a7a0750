"""What counts as a hashtag, a mention and a word, in any script.

Text is cut into *pieces* as written, and each distinct piece is then turned into tokens: ``#tag``,
``@user``, ``word`` or an emoji, all folded. Links give none. Scripts without spaces give overlapping
pairs of characters.
"""

import polars as pl

_LETTERS = r"\p{L}\p{M}\p{Nd}_\u200c\u200d"
# The joiners that X allows inside a hashtag.
TAG_CHARACTER = (
    rf"[{_LETTERS}\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003\u0f0b\u0f0c\u00b7]"
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = f"[{_UNSPACED}]"

# Polars' regular expressions cannot look around. A piece instead swallows the sign that would make a
# hashtag of what follows it ("a#b", "&#39"), and a hashtag swallows what would void it ("#a#", "#http://").
_PIECE = "|".join(
    [
        r"[#＃]?[hH][tT][tT][pP][sS]?://[!-~]*",
        r"[a-zA-Z0-9]+(?:\.[a-zA-Z0-9-]+)*\.[a-z]{2,6}/[!-~]*",
        rf"[#＃]{TAG_CHARACTER}+[#＃]?",
        r"@[a-zA-Z0-9_]+(?:(?:-[a-zA-Z0-9]+)*(?:\.[a-zA-Z0-9-]+){2,}|@[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+)?[#＃]?",
        rf"[\p{{L}}\p{{Nd}}_][{_LETTERS}]*[#＃]?",
        r"&#",
        r"\p{Extended_Pictographic}",
    ]
)
# Scrapers glue these to the word before them.
_LINK_STARTS = ["http://", "https://", "pic.twitter.com/", "pic.x.com/"]
_CUT_RETWEET_END = rf"[#＃@]?{TAG_CHARACTER}+…\s*$"


def pieces(text: pl.Expr) -> pl.Expr:
    """Cut each text into a list of pieces. A retweet's last word is dropped if it was cut short."""
    cut = text.str.starts_with("RT @") & text.str.contains("…", literal=True)
    whole = pl.when(cut).then(text).str.replace(_CUT_RETWEET_END, "").fill_null(text)
    apart = whole.str.replace_many(
        _LINK_STARTS, [f" {start}" for start in _LINK_STARTS], ascii_case_insensitive=True
    )
    return apart.fill_null("").str.extract_all(_PIECE)


def is_hashtag(piece: pl.Expr) -> pl.Expr:
    """Say which pieces are hashtags, by the rules of X."""
    return (
        piece.str.contains(rf"^[#＃]{TAG_CHARACTER}+$")
        & piece.str.contains(r"[\p{L}\p{M}]")
        & ~piece.str.contains(r"^.[\ufe0f\u20e3]")
    )


def fold(written: pl.Expr) -> pl.Expr:
    """Make the key under which spellings that differ in case or width are one. Accents stay."""
    # Normalising is slow, and changes nothing in ASCII.
    beyond_ascii = pl.when(written.str.len_bytes() > written.str.len_chars()).then(written)
    lowered = beyond_ascii.str.normalize("NFKC").fill_null(written).str.to_lowercase()
    same = {"i\u0307": "i", "ı": "i", "ß": "ss", "ς": "σ", "~": "～", " ": "", "\ufe0e": "", "\ufe0f": ""}
    return lowered.str.replace_many(list(same), list(same.values()))


def tokens_of_pieces(distinct: pl.Series) -> pl.DataFrame:
    """Turn pieces into rows of `piece` (its position in `distinct`) and `token`, in order."""
    written, token = pl.col("written"), pl.col("token")
    folded = (
        distinct.rename("written")
        .to_frame()
        .with_row_index("piece")
        .filter(~written.str.contains("/", literal=True))
        .with_columns(tagged=is_hashtag(written))
        .with_columns(token=fold(pl.when("tagged").then(written).otherwise(written.str.strip_chars("#＃&"))))
        .filter(token.str.contains(r"[\p{L}\p{Nd}\p{Extended_Pictographic}]") | pl.col("tagged"))
    )
    runs_on = ~pl.col("tagged") & token.str.contains(UNSPACED)
    spaced, unspaced = (folded.filter(kind).select("piece", "token") for kind in (~runs_on, runs_on))
    return pl.concat([spaced, _character_pairs(unspaced)]).sort("piece", maintain_order=True)


def _character_pairs(runs: pl.DataFrame) -> pl.DataFrame:
    token, piece = pl.col("token"), pl.col("piece")
    units = runs.with_columns(token.str.extract_all(rf"{UNSPACED}\p{{M}}*|[^{_UNSPACED}]+")).explode("token")
    character = token.str.contains(UNSPACED)
    pairs = pl.col("pairs")
    return (
        units.with_columns(
            pairs=(character & character.shift(-1) & (piece == piece.shift(-1))).fill_null(False)
        )
        .with_columns(token=pl.when(pairs).then(token + token.shift(-1)).otherwise(token))
        .filter(pairs | ~pairs.shift(1, fill_value=False))
        .drop("pairs")
    )


def is_fragment(tokens: pl.Series) -> pl.Series:
    """Say which tokens are pairs cut from unspaced text, and so no words. Two ideographs usually are one."""
    return tokens.str.contains(UNSPACED) & ~tokens.str.contains(r"^(#|\p{Han}+$)")
