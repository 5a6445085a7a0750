"""The default method."""

from torhid.methods.cooccurrence import METHOD

__all__ = ["METHOD"]
