"""A fitted topic: its tables, network, Boolean query, model and study file."""

from torhid.topic.model import Model, load
from torhid.topic.topic import FittedTopic

__all__ = ["FittedTopic", "Model", "load"]
