"""From one seed hashtag to a topic's hashtags, keywords, network and posts.

>>> import torhid
>>> archive = torhid.sample()
>>> topic = torhid.expand("#preterm", archive)
>>> len(topic.posts) > archive.count("#preterm")
True
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torhid.archive import Archive as Archive
    from torhid.datasets import sample as sample
    from torhid.errors import TorhidError as TorhidError
    from torhid.reading import read as read
    from torhid.topic import Topic as Topic
    from torhid.topic import expand as expand
    from torhid.topic import load as load
    from torhid.topic.study import rerun as rerun

# Imported on first use, so that `import torhid` and `torhid --help` are instant.
_HOMES = {
    "Archive": "torhid.archive",
    "Topic": "torhid.topic",
    "TorhidError": "torhid.errors",
    "expand": "torhid.topic",
    "load": "torhid.topic",
    "read": "torhid.reading",
    "rerun": "torhid.topic.study",
    "sample": "torhid.datasets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    try:
        return import_module(f"torhid.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"torhid.{name}":
            raise
        raise AttributeError(f"module 'torhid' has no attribute {name!r}") from None
