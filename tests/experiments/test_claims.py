import pandas as pd
import pytest
from scipy import stats

from torhid.experiments.claims import weigh_claims


@pytest.mark.parametrize(
    ("differences", "verdict"),
    [
        ([2, 3, 4], "holds"),
        ([-2, -3, -4], "does not hold"),
        ([0, 0, 0], "does not hold"),
        ([1, 1, 30], "not settled"),
        ([5, None], "too few seeds to tell"),
        ([], "too few seeds to tell"),
    ],
)
def test_a_verdict_needs_an_interval_on_one_side_of_nothing(differences, verdict):
    assert weigh_claims({"claim": pd.Series(differences, dtype=float)}).loc["claim", "verdict"] == verdict


def test_the_interval_is_that_of_a_paired_test():
    differences = [0.5, -1, 2, 4, 3]
    row = weigh_claims({"claim": pd.Series(differences)}).loc["claim"]
    assert (row["low"], row["high"]) == pytest.approx(stats.ttest_1samp(differences, 0).confidence_interval())
    assert (row["seeds"], row["in_favour"]) == (5, 4)
