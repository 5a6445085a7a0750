"""Every parameter of TweetRetriever, with the thesis's value as its default."""

from dataclasses import dataclass

from torhid.methods.settings import Settings, setting
from torhid.methods.vanderveen.keywords import MIN_COUNT
from torhid.methods.vanderveen.noise import MAX_RATIO
from torhid.methods.vanderveen.volume import MOMENTS, POSTS_PER_MOMENT

#: The rankers, and the thesis's names for them.
RANKERS = {"termfreq": "TermFreq", "probfact": "ProbFact", "overlap": "Overlap"}
CLASSIFIERS = {"svm": "SVM", "bayes": "Naive Bayes"}


@dataclass(frozen=True)
class TweetRetrieverSettings(Settings):
    """Settings of `tweetretriever` (van der Veen 2015)."""

    seed_posts: int = setting(2_500, "Newest seed posts to learn from", low=1)
    background_ratio: float = setting(2.0, "Everyday posts to learn from, for each seed post", low=0.2)
    background: str | None = setting(None, "A file of everyday posts, in place of posts without the seed")
    ranker: str = setting("overlap", "How to rank keywords", choices=list(RANKERS))
    min_count: int = setting(MIN_COUNT, "Least occurrences of a keyword in the seed's posts", low=1)
    candidates: int = setting(75, "ProbFact's best keywords, which Overlap ranks again", low=1)
    keywords: int = setting(10, "Best keywords, whose posts are classified; the seed may be one", low=1)
    volume: str = setting(
        "count",
        "How Overlap measures; density is also used where a source cannot count",
        choices=["count", "density"],
    )
    moments: int = setting(MOMENTS, "Moments at which density is measured", low=1, high=10_000)
    posts_per_moment: int = setting(POSTS_PER_MOMENT, "Posts whose gaps give a moment's density", low=2)
    days: float | None = setting(
        None, "Days that the moments span; by default the archive's span, or 360 live", low=0.001, high=36_500
    )
    classifier: str = setting("bayes", "The filter", choices=list(CLASSIFIERS))
    keep_seed: bool = setting(True, "Whether the classifier sees the seed in its training posts")
    adaptive: bool = setting(True, "Whether naive Bayes also learns the seed posts beyond seed_posts")
    degree: int = setting(2, "Degree of the SVM's polynomial kernel", low=1, high=10)
    gamma: float = setting(0.0, "The SVM's gamma; 0 is 1 over the number of words", low=0, high=100)
    coef0: float = setting(0.0, "Constant of the SVM's kernel", low=0, high=100)
    cost: float = setting(1.0, "The SVM's cost", low=1e-9)
    tolerance: float = setting(0.001, "The SVM's stopping tolerance", low=1e-9)
    max_ratio: float | None = setting(
        MAX_RATIO, "A keyword with more no-match to match is dropped with its posts; none keeps all", low=0
    )
    posts_per_keyword: int = setting(1_000, "Posts to ask a live source for, for each keyword", low=1)
