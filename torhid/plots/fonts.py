"""Installed fonts that can write a text, whatever its script."""

import logging
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontEntry
from matplotlib.ft2font import FT2Font

#: It comes with matplotlib, so most figures are the same on every machine.
HOUSE_FONT = "DejaVu Sans"
#: So does this one, which draws any character as a frame with a sign of its script.
PLACEHOLDERS = "Last Resort High-Efficiency"

_stand_ins = {PLACEHOLDERS}


def _is_news(record: logging.LogRecord) -> bool:
    """Many scripts' fonts have no bold. Their regular serves, and matplotlib would say so for every size."""
    return "font weight" not in str(record.msg) or _stand_ins.isdisjoint(record.args or ())


logging.getLogger(font_manager.__name__).addFilter(_is_news)


def families_for(text: str) -> list[str]:
    """List the house font, then a family for each character that it lacks, and last any `PLACEHOLDERS`.

    >>> families_for("#наводнение")
    ['DejaVu Sans']
    """
    families = [HOUSE_FONT]
    for character in text:
        if character.isprintable() and not any(_writes(family, character) for family in families):
            families.append(_family_with(character))
    return sorted(dict.fromkeys(families), key=PLACEHOLDERS.__eq__)


def _writes(family: str, character: str) -> bool:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    return family != PLACEHOLDERS and bool(font.get_char_index(ord(character)))


@cache
def _family_with(character: str) -> str:
    for entry in _installed():
        with suppress(OSError, RuntimeError):  # Removed since matplotlib listed it.
            if FT2Font(entry.fname).get_char_index(ord(character)):
                _stand_ins.add(entry.name)
                return entry.name
    _say_that_a_font_is_missing()
    return PLACEHOLDERS


@cache
def _installed() -> list[FontEntry]:
    """List the upright fonts, plainest first, with those installed since matplotlib made its own list."""
    manager = font_manager.fontManager
    for file in sorted(set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}):
        with suppress(OSError, RuntimeError):  # Matplotlib cannot read every kind of font.
            manager.addfont(file)
    upright = [entry for entry in manager.ttflist if entry.style == "normal" and entry.name != PLACEHOLDERS]
    return sorted(upright, key=lambda entry: ("Sans" not in entry.name, entry.weight != 400, entry.name))


@cache
def _say_that_a_font_is_missing() -> None:
    logging.getLogger(__name__).warning(
        "No installed font has the script of some words in the figures: to see them, install one, such as "
        "Google's free Noto fonts, and start torhid or the notebook again."
    )
