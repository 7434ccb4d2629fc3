"""Reading a folder of transcripts for the benchmark scripts. Files may be xz-compressed."""

import lzma
from pathlib import Path

from jevcompact import JevCompactError
from jevcompact.cli.documents import parse
from jevcompact.formats.transcript import Transcript


def read_bytes(path):
    return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()


def transcripts_in(folder):
    """Yield each readable file's path and `Transcript`."""
    for path in sorted(Path(folder).rglob("*.json*")):
        try:
            yield path, Transcript(parse(read_bytes(path)).items)
        except JevCompactError as error:
            print(f"skipped {path}: {error}")


def owner_of(path):
    """Files are grouped by the name of their folder, up to any `+`."""
    return path.parent.name.partition("+")[0]
