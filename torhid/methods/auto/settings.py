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
    least_posts: int = constant(5, "Fewest posts of the seed and its spellings to learn from", low=2)
    few_posts: int = constant(20, "Posts below which evidence is thin", low=1)
    seed_share: float = constant(
        0.15, "Most of a large archive's sample that is of the core", low=0.01, high=0.5
    )
    random_share: float = constant(0.45, "Share of that sample that is drawn at random", low=0.01, high=0.5)
    leads: int = constant(100, "Words that go with the seed, whose posts make up the rest of it")
    posts_per_author: float = constant(3, "One author's posts weigh as much as this many", low=1)
    least_uses: int = constant(3, "A word or hashtag is a term if it is used this often", low=1)
    prior_posts: float = constant(3, "Posts of no topic that every term is taken to have", low=1e-3)
    stray_letter: float = constant(9, "In splitting a hashtag, the cost of a letter in no word, in nats")

    # Spellings
    spellings: int = constant(40, "Most spellings of the seed to try")
    spelling_posts: int = constant(20, "Posts of each to compare with the seed's", low=1)
    same_spelling: float = constant(0.5, "How like the seed's posts those with its very letters must be")
    close_spelling: float = constant(0.65, "How like them those of a longer or shorter form must be")
    spelled_strength: float = constant(1.5, "Least strength of a post with a spelling that was taken")

    # Meaning
    core_posts: int = constant(150, "Core posts to read with the seed as a word, and as a hashtag", low=5)
    background_posts: int = constant(400, "Posts drawn at random to read, as the background", low=5)
    rounds: int = constant(4, "Rounds in which the shortlist is chosen and read", low=1)
    alike: float = constant(0.4, "Share of the core's likeness to itself at which a post may be of its topic")
    largest_share: float = constant(0.12, "Most that those posts weigh, beside the others", low=1e-3)
    whitening: float = constant(0.5, "How much less a direction of meaning counts for being common")
    least_contrast: float = constant(6.5, "Least nearness of the core, in deviations of the background's")
    ridge: float = constant(0.3, "Penalty on the weights that guess nearness from words", low=1e-3)
    neighbours: int = constant(15, "Nearest posts that a post's nearness is smoothed with", low=1)
    smoothing: float = constant(0.45, "Their share of it", high=1)
    meaning_needed: float = constant(0.44, "Meaning at which a post is on the topic's edge", low=1e-3)
    common_word: float = constant(0.08, "Power of a word's posts, in hundreds, by which that rises")
    loose: float = constant(0.75, "Share of that at which a post is likely")
    plateau_share: float = constant(0.65, "The edge is at least this share of the best other posts' meaning")
    rivalry: float = constant(0.8, "Power of a term's shortfall of core posts")
    loyal_company: float = constant(0.75, "Loyalty of the company of a term that stands in for the seed")
    stand_in: float = constant(1.5, "Its nearness, as a multiple of the meaning needed")
    widest: float = constant(3, "Times a word's posts beyond which meaning has found a wider topic", low=1)
    occasion_of_hashtag: float = constant(20, "Times a hashtag's posts that make its companion an occasion")
    narrowing: float = constant(0.5, "How far the edge then moves from that topic to the core", high=1)
    usual_spread: float = constant(0.65, "Spread of the core's nearness beyond which the seed is a banner")
    caution: float = constant(3.5, "How fast more is then asked of other posts")

    # Words
    least_likeness: float = constant(0.1, "Weight of a term that is never a hashtag or a name", low=1e-3)
    usual_tagging: float = constant(0.03, "Share of uses as a hashtag that marks a subject", low=1e-3)
    own_context: float = constant(0.3, "Share of a post's words that one term predicts", high=0.99)
    terms_a_post: int = constant(24, "Most terms of a post whose pairs are counted for that", low=2)
    commonness: float = constant(0.7, "Power of a term's number of posts in its salience")
    blank: float = constant(0.3, "Salience of nothing in particular, which every post has", low=1e-3)
    untagged: float = constant(0.05, "Chance that a post with no hashtag had to carry the seed's", high=1)
    highest_base: float = constant(0.15, "Most evidence that is written off as what any term has")
    plateau_power: float = constant(0.7, "Decides how many of the best posts set a level", high=1)
    evidence_needed: float = constant(0.72, "Share of that level at which a post is on the edge", low=1e-3)
    least_agreement: float = constant(0.7, "Agreement of words with meaning below which words are ignored")
    full_agreement: float = constant(0.85, "Agreement at which they count most")
    sibling_weight: float = constant(
        1.5, "What agreement gains for the share of posts that rival terms removed"
    )
    words_share: float = constant(0.8, "The most that they count", high=1)
    hashtag_share: float = constant(
        0.3, "Share of the core as hashtags at which words may outreach meaning", low=1e-3
    )

    # Time
    absence: float = constant(20, "Times rarer than usual that the seed may be at a post's time", low=1)
    burst_power: float = constant(1 / 6, "Power of the seed's lift at a post's time")
    most_burst: float = constant(1.45, "The most that a burst multiplies a post's strength by", low=1)
    burst_witness: float = constant(6, "Power of that factor where words are checked against meaning")

    # Scores and labels
    softness: float = constant(0.2, "Strength that changes a post's odds by a factor of e", low=1e-3)
    faint: float = constant(0.25, "A post with no term of this strength scores 0")
    meaning_doubt: float = constant(4, "How far labels may move the weight of a direction of meaning")
    word_doubt: float = constant(4, "How far they may move the weights of words")
    edge_doubt: float = constant(1, "How far they may move the edge")

    # The lists of terms
    least_voices: int = constant(2, "Independent posts of the topic that a listed term is in")
    belongs: float = constant(0.85, "Share of a hashtag's posts that must be kept to list it", high=1)
    describes: float = constant(0.5, "The same for a keyword", high=1)
    broader: float = constant(0.3, "Share below which a hashtag beside the seed is broader", high=1)
    most_broader: int = constant(15, "Most broader hashtags to list")
    widespread: float = constant(0.03, "Share of the topic's posts that a hashtag of the same topic is in")
    least_coverage: float = constant(0.005, "Share of them that a keyword is in")
    subject_power: float = constant(0.15, "Power of a keyword's likeness to a name in its score")
    binding: float = constant(0.05, "Share of its words' uses that a phrase must be, multiplied")

    # How specific a term is, in a file that was collected by the seed: weights in its log-odds
    specific_use: float = constant(0.45, "Weight of the independent posts with it")
    specific_parts: float = constant(0.08, "Weight of the topic's commonest word inside it")
    specific_crowd: float = constant(0.65, "Weight, against it, of the hashtags in its posts")
    specific_nearness: float = constant(2.5, "Weight of its meaning's nearness to the topic's")
    specific_plain: float = constant(0.55, "Weight, against it, of being an everyday word")
    specific_unread: float = constant(0.5, "What stands for those two without the sentence model")
    specific: float = constant(0.6, "Least specificity of a listed hashtag", high=1)

    def open_model(self) -> Encoder | None:
        """Open the sentence model, downloading it the first time."""
        return None if self.model is None else open_model(self.model)
