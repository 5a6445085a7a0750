"""The steps and figures that notebooks 30 to 34 take from van der Veen (2015)."""

from torhid.experiments.claims import weigh_claims
from torhid.experiments.vanderveen.filters import (
    MEASURES,
    classifier_name,
    cross_validate,
    filter_scores,
)
from torhid.experiments.vanderveen.seeds import run_auto, with_corpora
from torhid.methods.contract import Request
from torhid.methods.vanderveen.keywords import term_freq
from torhid.methods.vanderveen.settings import RANKERS, TweetRetrieverSettings
from torhid.methods.vanderveen.tweetretriever import train, training_posts
from torhid.methods.vanderveen.volume import Density, seconds
from torhid.plots.venn import plot_venn
from torhid.query import And, Not, Term, matched_tokens
from torhid.tokens import Tokens

__all__ = [
    "MEASURES",
    "RANKERS",
    "And",
    "Density",
    "Not",
    "Request",
    "Term",
    "Tokens",
    "TweetRetrieverSettings",
    "classifier_name",
    "cross_validate",
    "filter_scores",
    "matched_tokens",
    "plot_venn",
    "run_auto",
    "seconds",
    "term_freq",
    "train",
    "training_posts",
    "weigh_claims",
    "with_corpora",
]
