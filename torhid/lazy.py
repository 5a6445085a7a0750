"""Names of a package that are imported on first use, so that importing the package is instant."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def on_first_use(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Make a package's ``__getattr__``. It gives each name of `homes` from its module, and any submodule."""

    def get(name: str) -> Any:
        if name in homes:
            return getattr(import_module(homes[name], package), name)
        try:
            return import_module(f"{package}.{name}")
        except ModuleNotFoundError as error:
            if error.name != f"{package}.{name}":
                raise
            raise AttributeError(f"module {package!r} has no attribute {name!r}") from None

    return get
