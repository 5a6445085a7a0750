"""The explorer: from a seed to a dataset in one widget, in a notebook or as a page of its own."""

from torhid.widgets.explorer.widget import Explorer

__all__ = ["Explorer"]
