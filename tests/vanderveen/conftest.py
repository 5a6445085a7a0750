from sources.fixtures import only_loopback, serve  # noqa: F401
