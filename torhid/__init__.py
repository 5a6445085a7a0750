"""From one seed hashtag to a topic's hashtags, keywords, network and posts.

>>> import torhid
>>> archive = torhid.sample()
>>> topic = torhid.expand("#preterm", archive)
>>> len(topic.posts) > archive.count("#preterm")
True
"""

from typing import TYPE_CHECKING

from torhid.lazy import on_first_use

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
__getattr__ = on_first_use(__name__, _HOMES)
