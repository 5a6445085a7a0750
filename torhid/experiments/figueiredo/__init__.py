"""The steps and figures that notebooks 10 to 20 take from Figueiredo (2018)."""

from torhid.experiments.claims import weigh_claims
from torhid.experiments.figueiredo import rivalry
from torhid.experiments.figueiredo.hashtag_lists import read_lists
from torhid.experiments.figueiredo.holdout import Holdout
from torhid.experiments.figueiredo.runs import crawls, run_auto_by_searches, run_thesis
from torhid.experiments.figueiredo.verdicts import VERDICTS, count_verdicts, judges_deviation, two_classes
from torhid.methods.contract import Request
from torhid.methods.figueiredo.classifier import with_or_without_sign
from torhid.methods.figueiredo.crawl import snowball
from torhid.methods.figueiredo.network import upper_triangle
from torhid.methods.figueiredo.preprocessing import stems_of, term_matrix, terms_of
from torhid.plots.figueiredo import (
    CLASSES,
    TIMES,
    outcome_panels,
    plot_hashtag_counts,
    stack_panels,
    topic_panels,
)
from torhid.plots.sentiment import balance_panels, plot_leads

#: Three large events of the timed pool, in the place of the thesis's three seeds.
USUAL_SEEDS = ["#sandy", "#yycflood", "#bostonmarathon"]

__all__ = [
    "CLASSES",
    "TIMES",
    "USUAL_SEEDS",
    "VERDICTS",
    "Holdout",
    "Request",
    "balance_panels",
    "count_verdicts",
    "crawls",
    "judges_deviation",
    "outcome_panels",
    "plot_hashtag_counts",
    "plot_leads",
    "read_lists",
    "rivalry",
    "run_auto_by_searches",
    "run_thesis",
    "snowball",
    "stack_panels",
    "stems_of",
    "term_matrix",
    "terms_of",
    "topic_panels",
    "two_classes",
    "upper_triangle",
    "weigh_claims",
    "with_or_without_sign",
]
