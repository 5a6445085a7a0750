"""The other ways in which an archive's posts write a seed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

import polars as pl
from Stemmer import Stemmer

from torhid.archive import Archive, Part
from torhid.query import And, Or, Query, Term, find_terms, parse
from torhid.tokens import unaccented

Kind = Literal["same", "plural", "close"]

_MOST_WORDS = 4
_LONGEST_NAME = 60
# A shorter name is inside other words by chance.
_SHORTEST_PART = 4
_LONGEST_ENDING = 3


class Spelling(NamedTuple):
    """A `form` of one of the seed's terms.

    The `same` letters may be a word, several words, a hashtag or a handle. A `close` form has another
    ending, or is a longer hashtag or handle with the term inside it.
    """

    term: Term
    form: Term
    kind: Kind


def find_spellings(archive: Archive, seed: Query) -> list[Spelling]:
    """List the forms of the seed's terms that the archive has, the commonest first."""
    posts = Counter[Spelling]()
    for found in archive.map(partial(_in_part, list(dict.fromkeys(seed.terms()))), title="Finding spellings"):
        posts.update(found)
    return sorted(posts, key=lambda each: (-posts[each], each.form.text, each.term.text))


def respelled(query: Query, spellings: Sequence[Spelling]) -> Query:
    """Let each term that the query asks for stand for these forms of it too."""
    if isinstance(query, Term):
        return Or.of([query, *(each.form for each in spellings if each.term == query)])
    if isinstance(query, And | Or):
        return query.of(respelled(operand, spellings) for operand in query.operands)
    return query


def _letters(tokens: pl.Series) -> pl.Series:
    return unaccented(tokens.str.strip_chars_start("#@").str.replace_all("[_ ]", ""))


def _in_part(terms: list[Term], part: Part) -> dict[Spelling, int]:
    tokens = part.tokens
    vocabulary = pl.DataFrame({"token": tokens.vocabulary, "letters": _letters(tokens.vocabulary)})
    spellings = [
        Spelling(term, form, kind)
        for term in terms
        for form, kind in _forms(term, vocabulary).items()
        if form != term
    ]
    found = find_terms([each.form for each in spellings], tokens)
    return {each: len(rows) for each, rows in zip(spellings, found, strict=True) if len(rows)}


def _forms(term: Term, vocabulary: pl.DataFrame) -> dict[Term, Kind]:
    name: str = _letters(pl.Series([term.text])).item()
    if not name.isalnum() and len(name) < _SHORTEST_PART:
        return {}
    # In a script without spaces, a hashtag's word is several tokens.
    forms: dict[Term, Kind] = dict.fromkeys(parse(f'"{term.text.lstrip("#@")}"').terms(), "same")
    numbers = [f"{name}s", f"{name}es", *([name[:-1]] if name.endswith("s") else [])]
    for letters in (name, *numbers):
        for form in _written(letters, vocabulary):
            forms.setdefault(form, "same" if letters == name else "plural")
    for token in _close(name, vocabulary):
        forms.setdefault(Term.of(token), "close")
    # A word matches its hashtag too.
    return {form: kind for form, kind in forms.items() if not form.is_hashtag or _word(form) not in forms}


def _word(hashtag: Term) -> Term:
    return Term.of(hashtag.text[1:])


def _written(letters: str, vocabulary: pl.DataFrame) -> Iterator[Term]:
    """Yield the tokens with just these letters, and the runs of words that join up to them."""
    yield from map(Term.of, vocabulary.filter(letters=letters)["token"])
    if len(letters) > _LONGEST_NAME:
        return
    pieces = [letters[start:end] for end in range(len(letters) + 1) for start in range(end)]
    known = vocabulary.filter(pl.col("letters").is_in(pieces), pl.col("token").str.contains("^[^#@_]+$"))
    words = dict(known.group_by("letters").agg(pl.col("token")).iter_rows())
    # The s of a possessive is cut off as a word, so its posts match already.
    yield from (
        Term.of(*run) for run in _runs(letters, words, _MOST_WORDS) if len(run) > 1 and run[-1] != "s"
    )


def _runs(letters: str, words: Mapping[str, list[str]], most: int) -> Iterator[tuple[str, ...]]:
    yield from ((word,) for word in words.get(letters, ()))
    for end in range(1, len(letters) if most > 1 else 0):
        for word in words.get(letters[:end], ()):
            yield from ((word, *rest) for rest in _runs(letters[end:], words, most - 1))


def _close(name: str, vocabulary: pl.DataFrame) -> Iterator[str]:
    if len(name) < _SHORTEST_PART:
        return
    stemmer, letters = Stemmer("english"), pl.col("letters")
    stem = stemmer.stemWord(name)
    alike = letters.str.starts_with(stem[:-1]) | letters.str.contains(name, literal=True)
    for token, own in vocabulary.filter(alike).iter_rows():
        inflected = own.startswith(name) and len(own) <= len(name) + _LONGEST_ENDING
        if inflected or stemmer.stemWord(own) == stem or (token[0] in "#@" and name in own):
            yield token
