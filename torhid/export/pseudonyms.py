"""Keyed pseudonyms for authors, mentions and links.

The names are replaced where the posts are read, so whatever is made from the topic afterwards (tables,
examples, figure and report) never sees them.
"""

import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from torhid.archive import Archive, Part
from torhid.copies import wording_keys
from torhid.describe.comparison import Comparison
from torhid.describe.description import Description
from torhid.errors import TorhidError
from torhid.methods.contract import Finding, GroupDecision, Request, Scorer, Scores
from torhid.methods.spellings import find_spellings
from torhid.names import NAMING_ID, NAMING_TEXT, pieces_of_names, replace_names
from torhid.posts import SCHEMA
from torhid.query import Term, find_terms, parse
from torhid.readers.ids import DERIVED
from torhid.tokens import Rows, Tokens
from torhid.topic import FittedTopic
from torhid.topic.groups import WIDER, Group
from torhid.topic.model import QUERIES, request_record
from torhid.topic.study import record

#: Handles can be guessed, so a short key could be found by trying.
MIN_KEY_LENGTH = 16

# An id made from a post's content would let a guess at its author be checked.
_TELLING_ID = rf"{NAMING_ID}|^{DERIVED}|~"
_SEED_POSTS = 50_000
_GROUP_POSTS = 300
_NAME_WORD = r"[^\s,:()]+"
_OWN_WORDS = f"{WIDER} other posts outside the subtopic again".split()


@dataclass(frozen=True, repr=False)
class Pseudonyms:
    """Gives an account the same pseudonym wherever it appears, for as long as the key is the same."""

    key: str

    def __post_init__(self) -> None:
        if not isinstance(self.key, str) or len(self.key) < MIN_KEY_LENGTH:
            raise TorhidError(f"The pseudonym key must be a secret of {MIN_KEY_LENGTH} characters or more.")

    def _digest(self, text: str) -> str:
        return hmac.digest(self.key.encode(), text.encode(), "sha256")[:8].hex()

    def of(self, account: str) -> str:
        """Return an account's pseudonym. Case and a leading @ do not count."""
        return "user_" + self._digest(account.strip().lstrip("@＠").casefold())

    def in_text(self, text: str) -> str:
        """Replace mentions, addresses and links."""
        return replace_names(text, self.of, lambda link: "https://link_" + self._digest(link))

    def of_id(self, post: str) -> str:
        """Replace an id if it tells its author."""
        return "post_" + self._digest(post) if re.search(_TELLING_ID, post) else post

    def in_column(self, column: pl.Series) -> pl.Series:
        """Replace the names in a column of posts or of terms."""
        if column.dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        if column.dtype == pl.List(pl.String):
            old = column.explode().drop_nulls().unique()
            return column.list.eval(pl.element().replace(old, self.in_column(old)))
        if column.dtype != pl.String:
            return column
        special = {"author": (r"\S", self.of), "id": (_TELLING_ID, self.of_id)}
        wanted, change = special.get(column.name, (NAMING_TEXT, self.in_text))
        old = column.filter(column.str.contains(wanted)).unique()
        return column.replace(old, pl.Series(map(change, old.to_list()), dtype=pl.String))


class _PseudonymousPart(Part):
    def __init__(self, named: Part, pseudonyms: Pseudonyms, keep_columns: Sequence[str]) -> None:
        self._named, self._pseudonyms, self._shown = named, pseudonyms, {*SCHEMA, *keep_columns}

    def __len__(self) -> int:
        return len(self._named)

    def read(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        posts = self._named.read(columns, rows)
        return pl.DataFrame([self._pseudonyms.in_column(each) for each in posts if each.name in self._shown])

    @cached_property
    def _vocabulary(self) -> pl.Series:
        return self._pseudonyms.in_column(self._named.tokens.vocabulary)

    @property
    def tokens(self) -> Tokens:
        return replace(self._named.tokens, vocabulary=self._vocabulary)

    @property
    def hashes(self) -> NDArray[np.uint64]:
        return self._named.hashes


@dataclass(frozen=True)
class _ReticentScorer:
    """Gives no reasons, because they quote the model's words, and those may be names without their @."""

    named: Scorer

    def score(self, part: Part) -> Scores:
        return self.named.score(part)

    def explain(self, part: Part, rows: Rows) -> pl.Series:
        return pl.repeat("the method's score", len(rows), dtype=pl.String, eager=True)

    def state(self) -> dict[str, Any]:
        raise TorhidError("A model holds the names that it learned from, so it is not saved with pseudonyms.")


def pseudonymous(
    topic: FittedTopic, key: str, keep_columns: Sequence[str] = ()
) -> tuple[FittedTopic, dict[str, Any]]:
    """Return the same topic under pseudonyms, and its study. Extra columns may hold names, so they go."""
    pseudonyms, archive = Pseudonyms(key), topic.archive
    keep_columns = [keep_columns] if isinstance(keep_columns, str) else keep_columns
    present = {name for part in archive.parts for name in part.read(rows=np.arange(0)).columns}
    if unknown := sorted(set(keep_columns) - present):
        extra = ", ".join(sorted(present - set(SCHEMA))) or "none"
        raise TorhidError(f"The posts have no column {unknown[0]!r} to keep. Their extra columns: {extra}.")
    scorer = _ReticentScorer(topic.model.scorer)
    names = {each.name: _group_name(topic, each, pseudonyms) for each in topic.grouping}
    request = _request(topic.request, names, pseudonyms)
    hidden = replace(
        topic,
        archive=_archive(archive, pseudonyms, keep_columns),
        model=replace(topic.model, request=request, scorer=scorer),
        finding=_finding(topic, scorer, pseudonyms),
        notices=_notices(topic, pseudonyms),
        earlier_groups={},
        given_groups=[replace(each, name=names[each.name]) for each in topic.grouping],
    )
    decisions = {each.name: _nameless(hidden, each) for each in hidden.grouping if each.decided}
    published = replace(request, groups=decisions)
    study = record(replace(topic, notices=hidden.notices)) | request_record(published)
    return hidden, study | {"pseudonyms": True, "redacted": published != topic.request}


def pseudonymous_description(description: Description, hidden: FittedTopic, key: str) -> Description:
    """Return the description of a topic that is now `hidden`. Its tables are made again from those posts."""
    pseudonyms, subtopics, comparison = Pseudonyms(key), description.subtopics, description.comparison
    facts = subtopics.facts.with_columns(pseudonyms.in_column(subtopics.facts["subtopic"]))
    if comparison is not None:
        sides = comparison.a, comparison.b
        archives = {id(side.archive): _archive(side.archive, pseudonyms, ()) for side in sides}
        comparison = Comparison(
            *(
                replace(side, name=pseudonyms.in_text(side.name), archive=archives[id(side.archive)])
                for side in sides
            )
        )
    terms = tuple(map(pseudonyms.in_text, description.terms))
    return Description(replace(subtopics, topic=hidden, facts=facts), comparison, terms)


def _archive(named: Archive, pseudonyms: Pseudonyms, keep_columns: Sequence[str]) -> Archive:
    # Without the archive's mapper, since the key must not travel to a cluster, and without the reader's
    # notices, which quote paths and cells.
    parts = [_PseudonymousPart(part, pseudonyms, keep_columns) for part in named.parts]
    hidden = Archive(parts, origins=named.origins)
    hidden.options = named.options
    return hidden


def _request(request: Request, names: dict[str, str], pseudonyms: Pseudonyms) -> Request:
    asked = request_record(request)
    labels = {pseudonyms.of_id(post): label for post, label in request.labels.items()}
    groups = {names[name]: decision for name, decision in request.groups.items()}
    queries: dict[str, Any] = {name: parse(map(pseudonyms.in_text, asked[name])) for name in QUERIES}
    return replace(request, labels=labels, groups=groups, **queries)


def _group_name(topic: FittedTopic, group: Group, pseudonyms: Pseudonyms) -> str:
    """Replace each word of a group's name that its posts do not show outside a name."""
    rows = topic.archive.shuffled(group.rows, topic.request.random_state, _GROUP_POSTS)
    texts = topic.archive.read(["text"], rows)["text"].drop_nulls().to_list()
    words = [
        word for word in re.findall(_NAME_WORD, group.name) if word not in _OWN_WORDS and not word.isdigit()
    ]
    hidden = {word: pseudonyms.of(word) for word in pieces_of_names(dict.fromkeys(words, texts))}
    return re.sub(_NAME_WORD, lambda word: hidden.get(word[0], word[0]), group.name)


def _nameless(hidden: FittedTopic, group: Group) -> GroupDecision:
    """Leave out the wordings that hold a piece of a name, as they would let a guess at it be checked."""
    shown = wording_keys(Tokens.of(hidden.archive.read(["text"], group.rows)["text"]))
    with_seed = hidden.request.groups[group.name].with_seed
    return GroupDecision.of(group.kept, np.intersect1d(group.wordings, shown), with_seed)


def _notices(topic: FittedTopic, pseudonyms: Pseudonyms) -> tuple[str, ...]:
    """A method's notices quote words of the seed's posts, which may be pieces of names."""
    words = sorted(set(re.findall(r"\w+", " ".join(topic.finding.notices))))
    seeded = topic.archive.take(np.flatnonzero(topic.seeded)[: _SEED_POSTS if words else 0])
    texts, holders = seeded.read(["text"])["text"], find_terms(list(map(Term.of, words)), seeded.tokens())
    examples = {
        word: texts[rows[:20]].to_list() for word, rows in zip(words, holders, strict=True) if len(rows)
    }
    hidden = {word: pseudonyms.of(word) for word in pieces_of_names(examples)}
    notices = map(pseudonyms.in_text, topic.notices)
    return tuple(re.sub(r"\w+", lambda word: hidden.get(word[0], word[0]), each) for each in notices)


def _finding(topic: FittedTopic, scorer: Scorer, pseudonyms: Pseudonyms) -> Finding:
    finding = topic.finding
    pieces = pieces_of_names(dict(zip(topic.keywords["keyword"], topic.keywords["examples"], strict=True)))
    facts = cs.numeric() | cs.boolean() | cs.by_name("relation", require_all=False)
    hashtags, keywords, broader = (
        table.select(pseudonyms.in_column(table["term"]), facts).filter(
            ~pl.col("term").is_in([Term.named(piece).text for piece in pieces])
        )
        for table in (finding.hashtags, finding.keywords, finding.broader)
    )
    network = None if finding.network is None else nx.relabel_nodes(finding.network, pseudonyms.in_text)
    spellings = [
        each._replace(term=_term(each.term, pseudonyms), form=_term(each.form, pseudonyms))
        for each in finding.spellings or find_spellings(topic.archive, topic.request.seed)
    ]
    return Finding(scorer, hashtags, keywords, broader, network, spellings=spellings)


def _term(term: Term, pseudonyms: Pseudonyms) -> Term:
    return Term.of(*map(pseudonyms.in_text, term.tokens))
