"""Files on their way between the browser and the kernel, which may be on different machines."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from hashlib import file_digest
from io import BufferedRandom
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from torhid.describe.description import Description
from torhid.errors import TorhidError
from torhid.expansion import Topic
from torhid.widgets.explorer.audits import write_audit

#: A browser holds a download in memory, so larger files are better read and written where they are.
MAX_BYTES = 2_000_000_000
_CHUNK = 4_000_000


class Uploads:
    """Uploaded files. They are kept in `folder`, so that a study can be run on them again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: BufferedRandom | None = None

    def add(self, name: str, start: int, size: int, chunk: bytes) -> Path | None:
        """Take the next chunk of a file. After the last, return where the file is."""
        if size > MAX_BYTES:
            raise TorhidError(
                f"{name} is over {MAX_BYTES // 10**9} GB. Choose 'A file or folder' and give its path."
            )
        if start == 0:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = TemporaryFile(dir=self._folder)  # noqa: SIM115
        if self._file is None or self._file.tell() != start:
            raise TorhidError(f"The upload of {name} was interrupted. Choose the file again.")
        self._file.write(chunk)
        if self._file.tell() < size:
            return None
        whole, self._file = self._file, None
        with whole:
            return self._keep(whole, re.sub(r"[^\w. ()-]", "_", name).lstrip(".") or "posts")

    def _keep(self, whole: BufferedRandom, name: str) -> Path:
        # Named by its content, a new file never replaces one that an earlier study read.
        whole.seek(0)
        path = self._folder / file_digest(whole, "sha256").hexdigest()[:12] / name
        path.parent.mkdir(exist_ok=True)
        whole.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(whole, file)
        return path


def zipped_results(topic: Topic, description: Description | bool = False) -> Iterator[bytes]:
    """Yield the files of `Topic.save` as the chunks of a zip file."""
    with TemporaryDirectory() as scratch, TemporaryFile() as packed:
        results = topic.save(Path(scratch) / "results", describe=description)
        write_audit(topic, results / "audit")
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in sorted(results.rglob("*")):
                archive.write(file, file.relative_to(results))
        if packed.tell() > MAX_BYTES:
            raise TorhidError(
                "The results are too large for a browser. Write them in a terminal, with torhid expand."
            )
        packed.seek(0)
        yield from iter(lambda: packed.read(_CHUNK), b"")
