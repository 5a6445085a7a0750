"""The methods that find a topic. Each is one module with a `METHOD`, imported only when asked for."""

from importlib import import_module
from typing import Any

from torhid.errors import TorhidError
from torhid.methods.contract import Method

_MODULES = {
    "auto": "auto",
    "torhid": "figueiredo.torhid",
    "f-torhid": "figueiredo.fast",
    "tweetretriever": "vanderveen.tweetretriever",
    "seed": "seed",
    "cooccurrence": "cooccurrence",
}
NAMES = tuple(_MODULES)


def get(name: str) -> Method[Any]:
    """Return the method of this name."""
    if name not in _MODULES:
        raise TorhidError(f"There is no method {name!r}. Choose from {', '.join(NAMES)}.")
    method: Method[Any] = import_module(f"torhid.methods.{_MODULES[name]}").METHOD
    return method
