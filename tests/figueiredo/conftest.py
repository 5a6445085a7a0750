import numpy as np
import pandas as pd
import pytest

import torhid

# Each subject's hashtags, with the share of its posts that have them, and its words.
SUBJECTS = [
    ({"#flood": 0.8, "#river": 0.4, "#levee": 0.2, "#news": 0.2}, "water rain bridge sandbag shelter boat"),
    ({"#news": 0.6, "#football": 0.6}, "goal match league striker referee penalty"),
    ({"#football": 0.2, "#recipe": 0.6}, "butter flour oven garlic dinner onion"),
]


@pytest.fixture(scope="session")
def posts():
    """Invented posts on a flood. #news leads from it to football, and that to recipes."""
    random, texts = np.random.default_rng(0), []
    for number in range(900):
        hashtags, words = SUBJECTS[number % 3]
        tags = [tag for tag, share in hashtags.items() if random.random() < share]
        texts.append(" ".join([*random.choice(words.split(), 6), *tags]))
    times = pd.date_range("2026-03-01", periods=len(texts), freq="min", tz="UTC")
    return pd.DataFrame({"id": [f"p{n}" for n in range(len(texts))], "text": texts, "created_at": times})


@pytest.fixture(scope="session")
def archive(posts):
    return torhid.read(posts)


@pytest.fixture
def small():
    return {"topics": 4, "passes": 5, "cost": 1}
