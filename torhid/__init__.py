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
    from torhid.describe.comparison import compare as compare
    from torhid.errors import TorhidError as TorhidError
    from torhid.expansion import Topic as Topic
    from torhid.expansion import expand as expand
    from torhid.reading import read as read
    from torhid.rerunning import rerun as rerun
    from torhid.topic import load as load

# Imported on first use, so that `import torhid` and `torhid --help` are instant.
_HOMES = {
    "Archive": "torhid.archive",
    "Topic": "torhid.expansion",
    "TorhidError": "torhid.errors",
    "compare": "torhid.describe.comparison",
    "expand": "torhid.expansion",
    "load": "torhid.topic",
    "read": "torhid.reading",
    "rerun": "torhid.rerunning",
    "sample": "torhid.datasets",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
