"""The one error that users are meant to read."""

from numbers import Integral


class TorhidError(ValueError):
    """A problem with the input, in plain words that name the cause and the next move."""

    def _render_traceback_(self) -> list[str]:
        # A notebook shows this in place of the traceback.
        return [str(self)]


def check_whole(what: str, value: object, least: int, most: int) -> None:
    """Refuse anything but a whole number within these bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise TorhidError(f"{what} must be a whole number from {least} to {most}, not {value!r}.")
