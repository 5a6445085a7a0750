"""A seed and some posts go in, a `Topic` comes out."""

from torhid.topic.expansion import expand
from torhid.topic.model import Model, load
from torhid.topic.topic import Topic

__all__ = ["Model", "Topic", "expand", "load"]
