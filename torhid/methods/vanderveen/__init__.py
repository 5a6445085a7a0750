"""TweetRetriever, from Han van der Veen, *Composing a more complete and relevant Twitter dataset* (2015)."""
