"""Finding all that must go when posts or authors are removed."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from torhid.archive.index import base_id
from torhid.archive.names import AUTHOR_KEYS, names_of_author
from torhid.archive.removals import Removals, credits_in, is_retweet, letters
from torhid.archive.sameness import is_universal
from torhid.archive.stored_part import FORMER_IDS, StoredPart, former_ids
from torhid.posts import SCHEMA
from torhid.readers.layouts import key
from torhid.tokens import Mask

#: An account's number or DID. A short number may be that of a respondent in one file.
_ACCOUNT = r"^(?:\d{6,}$|did:)"
_TWEET = base_id(pl.col("id")) + " " + pl.col("author")


def identifying(part: StoredPart) -> pl.DataFrame:
    """Read the columns by which a post can be named."""
    wanted = {"id", "author", FORMER_IDS}
    return part.read([name for name in part.columns if name in wanted or key(name) in AUTHOR_KEYS])


class Erasure:
    """A request to remove ids and authors, looked up in the parts of an archive and of those inside it.

    Attributes
    ----------
    authors : set of str
        Those asked for, and the other names of their accounts.
    removed_ids : set of str
        Those of the posts that `apply` has dropped so far.
    bars : Removals
        What recognises the posts from now on.
    """

    def __init__(self, ids: pl.Series, authors: set[str], parts: Sequence[StoredPart]) -> None:
        self._ids, self._asked = ids.implode(), authors
        # An id that one post has now and another once had names the first.
        self._former_ids = ids
        for part in parts if any(FORMER_IDS in part.columns for part in parts) else ():
            self._former_ids = self._former_ids.filter(
                ~self._former_ids.is_in(part.read(["id"])["id"].implode())
            )
        self._matched, self.removed_ids = set[str](), set[str]()
        self.authors = authors | set(_other_names(authors, parts))
        found = [pl.DataFrame(schema=SCHEMA)]
        for part in parts:
            rows = np.flatnonzero(self._is_named(posts := identifying(part)))
            named = posts[rows]
            self._matched.update(named["id"], former_ids(named), *names_of_author(named))
            found.append(part.read(SCHEMA.names(), rows))
        self._named = pl.concat(found)
        self._of_named = Removals.of_copies(self._named) | Removals.of_texts(self._named, self._shared(parts))
        self.bars = self._of_named

    def _is_named(self, posts: pl.DataFrame) -> Mask:
        signs = [pl.col("id").is_in(self._ids)]
        if FORMER_IDS in posts.columns:
            signs.append(
                pl.col(FORMER_IDS).list.eval(pl.element().is_in(self._former_ids.to_list())).list.any()
            )
        if self.authors:
            signs += [pl.lit(names.is_in(list(self.authors))) for names in names_of_author(posts)]
        return posts.select(pl.any_horizontal(signs).fill_null(False)).to_series().to_numpy()

    def _shared(self, parts: Sequence[StoredPart]) -> Iterator[str]:
        """Yield the removed texts that other accounts have written too, such as a headline."""
        text, author = letters(pl.col("text")), pl.col("author")
        texts, authors = (each.implode() for each in self._named.select(text, author))
        for part in parts if self._named["author"].count() else ():
            others = part.read(["text", "author", "is_retweet"]).filter(~is_retweet(), ~author.is_in(authors))
            yield from others.select(text).filter(pl.col("text").is_in(texts))["text"]

    def apply(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Drop the posts that are named, are copies of those, or pass on their words."""
        doomed = self._is_named(posts) | self._of_named.copies(posts) | self._of_named.retweets(posts)
        # Two copies of a tweet are both kept where they differ too much to be surely one.
        tweets = self._named.filter(is_universal(pl.col("id")), platform="x").select(_TWEET).to_series()
        doomed |= posts.select(_TWEET.is_in(tweets.implode()).fill_null(False)).to_series().to_numpy()
        if self.authors:
            credited = credits_in(posts).filter(pl.col("source").is_in(list(self.authors)))
            doomed[credited["index"].to_numpy()] = True
            # An author may be in an archive only through retweets.
            self._matched.update(credited["source"])
        gone = posts.filter(doomed)
        self.removed_ids.update(gone["id"], former_ids(gone))
        if gone.height:
            self.bars |= Removals.of_posts(gone)
        return self._of_named.without_quotes(posts.filter(~doomed))

    def absent(self, earlier: Removals) -> tuple[list[str], list[str]]:
        """List the ids and the authors that match no post, nor any that was removed earlier."""
        ids, authors = self._ids.explode().drop_nulls(), pl.Series(sorted(self._asked), dtype=pl.String)
        ids, authors = ids.filter(~earlier.had_id(ids)), authors.filter(~earlier.has("author", authors))
        unmatched = [[each for each in names if each not in self._matched] for names in (ids, authors)]
        return unmatched[0], unmatched[1]


def _other_names(authors: set[str], parts: Sequence[StoredPart]) -> Iterator[str]:
    """Yield the handles of the accounts that are named by number, and the numbers of the others."""
    if not authors:
        return
    pairs = [pl.DataFrame(schema={"author": pl.String, "account": pl.String})]
    for part in parts:
        handles, *others = names_of_author(identifying(part))
        for accounts in others:
            both = pl.DataFrame({"author": handles, "account": accounts})
            pairs.append(both.filter(accounts.str.contains(_ACCOUNT), handles != accounts).unique())
    # A name that several accounts have, as a full name may be, stands for none of them.
    single = pl.concat(pairs).unique().filter(pl.col("author").is_unique())
    accounts = single.filter(pl.any_horizontal(pl.all().is_in(list(authors))))["account"]
    for names in single.filter(pl.col("account").is_in(accounts.implode())):
        yield from names
