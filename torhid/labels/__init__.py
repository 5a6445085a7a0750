"""People's labels on posts and terms: drawing a sample, storing decisions and reading them back."""

from torhid.labels.columns import import_labels
from torhid.labels.draw import draw_posts, draw_terms, name_for
from torhid.labels.reliability import agreement
from torhid.labels.results import table, write_table
from torhid.labels.scheme import POSTS, TERMS, UNSURE, Label, Scheme
from torhid.labels.sheet import read_sheet, sheet_changes, write_sheet
from torhid.labels.task import Task
from torhid.labels.task_file import exists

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
    "exists",
    "import_labels",
    "name_for",
    "read_sheet",
    "sheet_changes",
    "table",
    "write_sheet",
    "write_table",
]
