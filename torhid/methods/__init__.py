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
    "search": "search",
    "cooccurrence": "cooccurrence",
}
NAMES = tuple(_MODULES)


def get(method: str | Method[Any]) -> Method[Any]:
    """Return the method of this name, or a user's own."""
    if isinstance(method, Method):
        if method.name in NAMES and method is not get(method.name):
            raise TorhidError(f"torhid has a method called {method.name} already. Give yours another name.")
        return method
    if method not in NAMES:
        raise TorhidError(f"There is no method {method!r}. Choose from {', '.join(NAMES)}.")
    named: Method[Any] = import_module(f"torhid.methods.{_MODULES[method]}").METHOD
    return named


def recorded(name: str, own: Method[Any] | None) -> Method[Any]:
    """Return the method that a saved file names: one of torhid's, or else the user's `own`."""
    if own is None and name not in NAMES:
        raise TorhidError(
            f"This was made by the method {name!r}, which is not one of torhid's. Open it in Python, with "
            "that Method object as `method`."
        )
    method = get(own or name)
    if method.name != name:
        raise TorhidError(f"This was made by the method {name!r}, not by {method.name!r}.")
    return method
