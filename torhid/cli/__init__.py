"""The command line. Each module here holds one `command`, and imports what it needs only when run."""

import gc
import pkgutil
from importlib import import_module
from typing import Any

import click

from torhid.errors import TorhidError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TorhidError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="torhid")
def main() -> None:
    """From one seed hashtag to a topic's hashtags, keywords, network and posts."""
    # Importing the numerical libraries makes many objects and no garbage; looking for some slows every start.
    gc.set_threshold(100_000)


for _module in pkgutil.iter_modules(__path__):
    if not _module.name.startswith("_"):
        main.add_command(import_module(f"{__name__}.{_module.name}").command)
