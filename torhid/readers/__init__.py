"""Files and tables in, batches of posts in the schema of `torhid.posts` out.

`files` tells containers apart by content. `jsonfiles`, `delimited` and `sheets` take them apart. A service's
objects are mapped in `x`, `bluesky`, `mastodon` and `scrapers`; a tool's table is one entry in `layouts`.
Any other table is mapped by `tables`, once `columns` has found its columns by name, or `guesses` by cells.
"""

from torhid.readers.account import Account, Rejected
from torhid.readers.formats import frame_of
from torhid.readers.options import Options

__all__ = ["Account", "Options", "Rejected", "frame_of"]
