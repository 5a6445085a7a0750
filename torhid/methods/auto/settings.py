"""Every number that `auto` uses. docs/auto.md gives the equations that they stand in."""

from dataclasses import dataclass

from torhid.meaning import DEFAULT_MODEL, Encoder, open_model
from torhid.methods.settings import Settings, constant, setting


@dataclass(frozen=True)
class AutoSettings(Settings):
    """Settings of `auto`, and then its constants. None needs changing for a new subject."""

    model: str | None = setting(
        DEFAULT_MODEL, "The sentence model: a folder, a name on the Hugging Face hub, or none for words alone"
    )
    hashtags: int = setting(50, "Most hashtags to list", low=0, high=10_000)
    keywords: int = setting(50, "Most keywords and phrases to list", low=0, high=10_000)
    use_times: bool = setting(True, "Let the times at which the seed is used count as evidence")
    sample_size: int = setting(60_000, "Most posts to learn from; all posts are scored", low=1_000)
    shortlist: int = setting(3_000, "Most likely posts for the sentence model to read", low=0, high=20_000)
    budget: int = setting(5_000, "Most posts to ask a live source for", low=1)

    # The sample
    seed_share: float = constant(0.15, "Most of a large archive's sample that has the seed", high=0.5)
    random_share: float = constant(0.45, "Share of that sample that is drawn at random", low=0.01, high=0.5)
    leads: int = constant(100, "Words that go with the seed, whose posts make up the rest of it")
    posts_per_author: float = constant(3, "One author's posts weigh as much as this many", low=1)
    least_uses: int = constant(3, "A word or hashtag is a term if it is used this often", low=1)
    stray_letter: float = constant(9, "In splitting a hashtag, the cost of a letter in no word, in nats")

    # Spellings
    spellings: int = constant(40, "Most spellings of the seed to try")
    spelling_posts: int = constant(20, "Posts of each to compare with the seed's", low=1)
    same_spelling: float = constant(0.45, "How like the seed's its word's posts must be")
    close_spelling: float = constant(0.65, "How like them a longer or shorter form's must be")

    # Meaning
    core_posts: int = constant(400, "Posts of the seed and its spellings to read", low=2)
    background_posts: int = constant(400, "Posts drawn at random to read, for contrast", low=2)
    rounds: int = constant(4, "Rounds in which the shortlist is chosen and read", low=1)
    known_words: float = constant(0.7, "Share of the seed's words that a model of one language must know")
    whitening: float = constant(0.5, "How much less a direction counts for being common")
    ridge: float = constant(0.3, "Penalty on the weights that guess meaning from words", low=1e-3)
    neighbours: int = constant(15, "Nearest posts that a post's meaning is smoothed with", low=1)
    smoothing: float = constant(0.45, "Their share of it", high=1)
    prior_posts: float = constant(3, "Posts of no topic that every term is taken to have", low=1e-3)
    rivalry: float = constant(0.8, "Power of a term's shortfall of seed posts")
    meaning_needed: float = constant(0.45, "Meaning at which a post is on the edge", low=1e-3)
    widest: float = constant(6, "Times a word's posts at which what meaning finds is a wider topic", low=1)

    least_contrast: float = constant(3, "x")
    loose: float = constant(0.75, "x")
    terms_a_post: int = constant(24, "x")
    focus_power: float = constant(1.25, "x")
    least_posts: int = constant(5, "x", low=2)
    few_posts: int = constant(20, "x")
    hashtag_margin: float = constant(0.2, "x")
    plateau_level: float = constant(1.1, "x")
    plateau_power: float = constant(0.28, "x")
    least_plateau: float = constant(0.8, "x")
    narrowing: float = constant(1.6, "x")
    burst_witness: float = constant(6, "x")
    spelled_strength: float = constant(1.5, "x")
    faint: float = constant(0.25, "x")
    slope_doubt: float = constant(0.3, "x")
    group_posts: int = constant(40, "x")
    widespread: float = constant(0.03, "x")
    least_voices: int = constant(2, "x")
    most_broader: int = constant(15, "x")
    subject_power: float = constant(0.15, "x")
    least_coverage: float = constant(0.005, "x")
    binding: float = constant(0.05, "x")

    # Words
    least_likeness: float = constant(0.1, "Weight of a term that is never a hashtag or a name", low=1e-3)
    usual_tagging: float = constant(0.03, "Share of uses as a hashtag that marks a subject", low=1e-3)
    own_context: float = constant(0.3, "Share of a post's words that one term predicts", high=0.99)
    commonness: float = constant(0.7, "Power of a term's number of posts in its salience")
    blank: float = constant(0.3, "Salience of nothing in particular, which every post has", low=1e-3)
    untagged: float = constant(0.05, "Chance that a post with no hashtag had to carry the seed's", high=1)
    highest_base: float = constant(0.15, "Most evidence that is written off as what any term has")
    narrowness: float = constant(0.7, "Power that decides how many posts set the level of evidence", high=1)
    evidence_needed: float = constant(0.7, "Share of that level at which a post is on the edge", low=1e-3)
    least_agreement: float = constant(0.4, "Agreement of words with meaning below which words are ignored")
    full_agreement: float = constant(0.8, "Agreement at which they count most")
    words_share: float = constant(0.8, "The most that they count", high=1)

    # Time
    absence: float = constant(20, "Times rarer than usual that the seed may be at a post's time", low=1)
    burst_power: float = constant(1 / 6, "Power of the seed's lift at a post's time")
    most_burst: float = constant(1.45, "The most that a burst multiplies a post's strength by", low=1)

    # Scores, labels and terms
    softness: float = constant(0.2, "Strength that changes a post's odds by a factor of e", low=1e-3)
    meaning_doubt: float = constant(4, "How far labels may move the weight of a direction of meaning")
    word_doubt: float = constant(4, "How far they may move the weights of words")
    edge_doubt: float = constant(1, "How far they may move the edge")
    group_labels: float = constant(5, "A decision on a group counts as this many labels")
    belongs: float = constant(0.75, "Share of a hashtag's posts that must be kept to list it", high=1)
    describes: float = constant(0.5, "The same for a keyword", high=1)
    broader: float = constant(0.3, "Share below which a hashtag beside the seed is broader", high=1)

    def open_model(self) -> Encoder | None:
        """Open the sentence model, downloading it the first time."""
        return None if self.model is None else open_model(self.model)
