"""Posts that can be searched like a live service and scanned part by part."""

from torhid.archive.archive import Archive
from torhid.archive.part import PART_SIZE, MemoryPart, Part
from torhid.archive.source import Recording, Source

__all__ = ["PART_SIZE", "Archive", "MemoryPart", "Part", "Recording", "Source"]
