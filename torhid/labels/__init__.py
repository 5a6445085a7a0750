"""People's labels on posts and terms: drawing a sample, storing decisions and reading them back."""

from torhid.labels.draw import draw_posts, draw_terms
from torhid.labels.reliability import agreement
from torhid.labels.scheme import POSTS, TERMS, UNSURE, Label, Scheme
from torhid.labels.sheet import read_sheet, write_sheet
from torhid.labels.task import Task

__all__ = [
    "POSTS",
    "TERMS",
    "UNSURE",
    "Label",
    "Scheme",
    "Task",
    "agreement",
    "draw_posts",
    "draw_terms",
    "read_sheet",
    "write_sheet",
]
