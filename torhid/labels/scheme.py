"""What annotators are asked, and the answers that they may give."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from string import ascii_lowercase
from typing import Any, Literal
from unicodedata import normalize

from torhid.errors import TorhidError

#: An answer that every scheme has. It is an abstention, and never a settled label.
UNSURE = "unsure"
#: The widget's own keys: unsure, undo and note.
RESERVED_KEYS = "uzn"
_DIGITS = "1234567890"
#: Every key that a label may have on any keyboard.
KEYS = _DIGITS + "".join(letter for letter in ascii_lowercase if letter not in RESERVED_KEYS)


def spelling(typed: object) -> str:
    """Spell a label one way, however a person or a spreadsheet wrote it.

    >>> spelling(" On  Topic"), spelling(1.0)
    ('on topic', '1')
    """
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(normalize("NFC", str(typed)).casefold().split()))


@dataclass(frozen=True)
class Label:
    """One answer: its `name`, the `key` that gives it, and its `meaning` in the codebook."""

    name: str
    key: str
    meaning: str = ""


@dataclass(frozen=True)
class Scheme:
    """A question and its answers.

    Attributes
    ----------
    unit : {"post", "term"}
        What is labelled: posts, or hashtags and keywords.
    codebook : str
        Guidance shown beside the labels' own meanings.
    """

    question: str
    labels: tuple[Label, ...]
    unit: Literal["post", "term"] = "post"
    codebook: str = ""

    def __post_init__(self) -> None:
        names, keys = [name.casefold() for name in self.names], [label.key for label in self.labels]
        if len(names) < 2 or len({*names, UNSURE, ""}) != len(names) + 2:
            raise TorhidError(
                f"A scheme needs two or more labels with different names, not {list(self.names)}. "
                f"Leave out {UNSURE!r}, which every scheme has."
            )
        usable = all(len(key) == 1 and key.isalnum() and key == key.lower() for key in keys)
        if not usable or len({*keys, *RESERVED_KEYS}) != len(keys) + len(RESERVED_KEYS):
            raise TorhidError(
                f"Each label needs a digit or small letter of its own as its key, not {keys}. "
                f"The widget itself uses {', '.join(RESERVED_KEYS)}."
            )
        if self.unit not in ("post", "term"):
            raise TorhidError(f"A scheme's unit is 'post' or 'term', not {self.unit!r}.")

    @classmethod
    def of(
        cls,
        question: str,
        labels: Mapping[str, str] | Sequence[str],
        unit: Literal["post", "term"] = "post",
        codebook: str = "",
    ) -> Scheme:
        """Make a scheme from names, or from names and their meanings. The keys are 1, 2, 3 and so on.

        >>> Scheme.of("Who is speaking?", {"parent": "Of the baby", "clinician": "At work"}).labels[1]
        Label(name='clinician', key='2', meaning='At work')
        """
        if isinstance(labels, str) or not all(isinstance(name, str) for name in labels):
            raise TorhidError(
                f"Give the labels as a list of names, not {labels!r}. In YAML, put yes and no in quotes."
            )
        if len(labels) > len(_DIGITS):
            raise TorhidError(
                "For more than ten labels, choose their keys: Scheme(question, (Label(...), ...))."
            )
        meanings = labels if isinstance(labels, Mapping) else {}
        made = (Label(n.strip(), key, meanings.get(n) or "") for n, key in zip(labels, _DIGITS, strict=False))
        return cls(question, tuple(made), unit, codebook)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    def named(self, typed: str) -> str:
        """Return the label, or unsure, that someone typed. It is empty if there is no such label."""
        return next((name for name in (*self.names, UNSURE) if spelling(name) == spelling(typed)), "")

    def meaning(self) -> dict[str, Any]:
        """Return all that gives an answer its meaning. Keys and the labels' order do not, and may change."""
        return asdict(self) | {"labels": {label.name: label.meaning for label in self.labels}}

    def differences(self, other: Scheme) -> list[str]:
        """Name the parts of the `meaning` in which two schemes differ."""
        theirs = other.meaning()
        return [part for part, mine in self.meaning().items() if mine != theirs[part]]

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Scheme:
        """Undo `dataclasses.asdict`."""
        return cls(**{**stored, "labels": tuple(Label(**label) for label in stored["labels"])})


POSTS = Scheme.of(
    "Is this post about the topic?",
    {
        "relevant": "It is about the topic, whatever its opinion, language or quality.",
        "irrelevant": "It is about something else, even if it uses the topic's words or hashtags.",
    },
)

TERMS = Scheme.of(
    "Does this term belong to the topic?",
    {
        "relevant": "It bears directly on the topic, or is a part of it.",
        "neutral": "It is connected, but too general: it covers much else besides.",
        "irrelevant": "It has nothing to do with the topic.",
        "contextual": "It looks unrelated, but its posts show that it belongs, at least for now.",
    },
    unit="term",
)
