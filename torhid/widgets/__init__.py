"""Interfaces for notebooks. Each is imported on first use."""

from torhid.lazy import on_first_use

_HOMES = {
    "Explorer": ".explorer",
    "Labeller": ".labelling",
    "Monitor": ".monitor",
    "Settler": ".labelling",
    "SheetReader": ".sheet_reader",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
