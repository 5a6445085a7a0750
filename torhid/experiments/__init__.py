"""What reruns the theses and the benchmark: the runner, its cache, and the steps of the experiments."""

from torhid.lazy import on_first_use

_HOMES = {
    "Cache": ".cache",
    "Results": ".results",
    "copy_keys": "torhid.copies",
    "label_column": ".judges",
    "listed": ".parameters",
    "parse": "torhid.query",
    "set_up": ".experiment",
    "track": "torhid.progress",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
