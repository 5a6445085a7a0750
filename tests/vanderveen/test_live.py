import pytest
from sources.servers import invent

import torhid


@pytest.mark.slow
@pytest.mark.parametrize("service", ["x", "bluesky", "mastodon"])
def test_it_finds_posts_without_the_seed_on_each_service(serve, service):
    texts = [
        "#flood the levee is gone",
        "the coffee is good",
        "tea with the judge",
        "the lawyer is late",
    ] * 12
    server = serve(service, invent([*texts, "levee gone"]))
    topic = torhid.expand("#flood", server.open(), "tweetretriever", candidates=3, keywords=3)
    assert set(topic.posts["text"]) == {"#flood the levee is gone", "levee gone"}
