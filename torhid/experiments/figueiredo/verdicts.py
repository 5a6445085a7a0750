"""The judges' verdicts on a method's hashtags, counted as Figueiredo (2018) counts them."""

from collections.abc import Sequence

import pandas as pd

from torhid.experiments.judges import BY_POSTS, JudgedTask

VERDICTS = ["relevant", "contextual", "neutral", "irrelevant", "unlabelled"]


def count_verdicts(task: JudgedTask, hashtags: Sequence[str]) -> pd.DataFrame:
    """Count the hashtags by verdict: a row for each judge, and a column for each of `VERDICTS`."""
    verdicts = task.judge(hashtags)
    counts = pd.crosstab(verdicts["judge"], verdicts["verdict"])
    judges = pd.Index(list(task.verdicts) or [BY_POSTS], name="judge")
    return counts.reindex(index=judges, columns=VERDICTS, fill_value=0).astype(int)


def two_classes(task: JudgedTask, hashtags: Sequence[str]) -> dict[str, float]:
    """Count as Figures 5.10 to 5.12 and 6.4 do, where too general is irrelevant. Judges are averaged."""
    mean = count_verdicts(task, hashtags).mean()
    return {
        "relevant": mean["relevant"] + mean["contextual"],
        "irrelevant": mean["irrelevant"] + mean["neutral"],
        "of_which_neutral": mean["neutral"],
        "unlabelled": mean["unlabelled"],
    }
