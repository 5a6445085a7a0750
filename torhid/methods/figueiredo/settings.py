"""Every parameter of TORHID and F-TORHID, with the thesis's value as its default."""

from dataclasses import dataclass

from torhid.methods.figueiredo.svm import KERNELS, Solver
from torhid.methods.settings import Settings, setting


@dataclass(frozen=True)
class SharedSettings(Settings):
    """The settings of the classifier and the crawl, which both methods have."""

    train_size: int = setting(30_000, "Most posts to train on", low=2)
    topics: int = setting(25, "Latent topics of the LDA model", low=2, high=1_000)
    passes: int = setting(3, "Passes of LDA over the training posts", low=1)
    alpha: float | None = setting(None, "LDA's prior on a post's topics; by default 1 over topics", low=1e-3)
    eta: float = setting(0.1, "LDA's prior on a topic's terms", low=0.01)
    keep_seed: bool = setting(True, "Whether the seed's term stays in the document-term matrix")
    kernel: str = setting("radial", "The SVM's kernel", choices=list(KERNELS))
    gamma: float = setting(1.0, "The kernel's gamma", low=1e-9, high=1_000)
    cost: float = setting(100.0, "The SVM's cost", low=1e-9, high=1e6)
    max_iterations: int = setting(1_000_000, "Most steps of the SVM's solver", low=1, high=2**31 - 1)
    memory: float = setting(2.0, "Gigabytes that the SVM may use", low=0.01)
    searches: int = setting(15, "Most searches of the crawl: the thesis's iterations", low=1)
    posts_per_search: int = setting(250, "Posts that each of them asks for", low=1)
    threshold: int = setting(3, "A hashtag must be in more posts than this", low=0)

    @property
    def topic_prior(self) -> float:
        return self.alpha or 1 / self.topics

    @property
    def solver(self) -> Solver:
        return Solver(self.kernel, self.gamma, self.max_iterations, self.memory)


@dataclass(frozen=True)
class TorhidSettings(SharedSettings):
    """Settings of `torhid` (Figueiredo 2018, chapter 4)."""

    snowball: bool = setting(False, "Whether to collect an archive's training posts by Algorithm 1, as live")
    snowball_searches: int = setting(1_000, "Most searches of Algorithm 1", low=1)
    snowball_posts: int = setting(1_000, "Posts that each of them asks for", low=1)
    snowball_threshold: int = setting(0, "Algorithm 1 follows hashtags in more posts than this", low=0)
    snowball_limit: int = setting(30_000, "Algorithm 1 stops once it has this many posts", low=1)
    history: str | None = setting(
        None, "A folder where a run's posts are kept, to train the seed's next runs"
    )


@dataclass(frozen=True)
class FastSettings(SharedSettings):
    """Settings of `f-torhid` (Figueiredo 2018, section 6.2)."""

    limit: int = setting(12_000, "Posts between two pauses; the classifier is trained in each pause", low=1)
    pause: float = setting(900.0, "Seconds that a pause lasts on a live source", low=0, high=86_400)
