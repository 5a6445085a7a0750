"""The one error that users are meant to read."""


class TorhidError(ValueError):
    """A problem with the input, in plain words that name the cause and the next move."""

    def _render_traceback_(self) -> list[str]:
        # A notebook shows this in place of the traceback.
        return [str(self)]
