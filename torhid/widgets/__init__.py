"""Interfaces for notebooks. Each is imported on first use."""

from importlib import import_module
from typing import Any

_HOMES = {"Explorer": "explorer", "Labeller": "labelling", "Monitor": "monitor", "Settler": "labelling"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
