"""A topic as files: for its researcher (`save`) and for a paper's readers (`share`)."""

from torhid.export.results import check_folder, save
from torhid.export.sharing import share

__all__ = ["check_folder", "save", "share"]
