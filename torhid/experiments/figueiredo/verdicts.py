"""The verdicts on a method's hashtags, counted as Figueiredo (2018) counts them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from torhid.experiments.judges import JudgedTask

VERDICTS = ["relevant", "contextual", "neutral", "irrelevant", "unlabelled"]


def count_verdicts(task: JudgedTask, hashtags: Sequence[str]) -> dict[str, int]:
    """Count as Table 5.3 does, where a contextual hashtag is relevant. Each hashtag has one verdict."""
    verdicts = list(task.verdict(hashtags).replace("contextual", "relevant"))
    return {verdict: verdicts.count(verdict) for verdict in VERDICTS if verdict != "contextual"}


def two_classes(task: JudgedTask, hashtags: Sequence[str]) -> dict[str, int]:
    """Count as Figures 5.10 to 5.12 and 6.4 do, where too general is irrelevant too."""
    counts = count_verdicts(task, hashtags)
    neutral = counts.pop("neutral")
    return counts | {"irrelevant": counts["irrelevant"] + neutral, "of_which_neutral": neutral}


def judges_deviation(lists: Mapping[JudgedTask, Sequence[str]]) -> pd.Series[float]:
    """Give the deviation of Table 5.3's counts between the judges who answered for all judged hashtags."""
    given = [
        {judge: said[hashtag] for judge, said in task.verdicts.items() if hashtag in said}
        for task, hashtags in lists.items()
        for hashtag in hashtags
    ]
    answers = pd.DataFrame(given).dropna(how="all").dropna(axis=1).replace("contextual", "relevant")
    return pd.Series({each: (answers == each).sum().std() for each in ("relevant", "neutral", "irrelevant")})
