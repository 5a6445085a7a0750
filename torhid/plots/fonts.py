"""Installed fonts that can write a text, whatever its script."""

from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

#: It comes with matplotlib, so most figures are the same on every machine.
HOUSE_FONT = "DejaVu Sans"


def families_for(text: str) -> list[str]:
    """List the house font, then a family for each character that it lacks.

    >>> families_for("#наводнение")
    ['DejaVu Sans']
    """
    families = [HOUSE_FONT]
    for character in text:
        if character.isprintable() and not any(_writes(family, character) for family in families):
            families += _family_with(character)
    return families


def _writes(family: str, character: str) -> bool:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    return bool(font.get_char_index(ord(character)))


@cache
def _family_with(character: str) -> tuple[str, ...]:
    upright = [
        entry
        for entry in font_manager.fontManager.ttflist
        # The last-resort font claims every character, and draws a box for each.
        if entry.style == "normal" and not entry.name.startswith("Last Resort")
    ]
    for entry in sorted(
        upright, key=lambda entry: ("Sans" not in entry.name, entry.weight != 400, entry.name)
    ):
        try:
            if FT2Font(entry.fname).get_char_index(ord(character)):
                return (entry.name,)
        except (OSError, RuntimeError):
            continue  # Removed since matplotlib listed it.
    return ()
