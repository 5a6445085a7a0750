from sources.fixtures import launch, only_loopback, serve  # noqa: F401
