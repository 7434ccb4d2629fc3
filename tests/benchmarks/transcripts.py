"""Reading a folder of transcripts for the benchmark scripts. Files may be xz-compressed."""

import lzma
from collections import defaultdict
from pathlib import Path

from jevcompact import JevCompactError
from jevcompact.cli.documents import parse
from jevcompact.cli.evaluate import labelled_cases
from jevcompact.evaluation import parse_labels, replay_cases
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
    return Path(path).parent.name.partition("+")[0]


def labelled_by_owner(labels_file, folder):
    by_owner = defaultdict(list)
    labels = parse_labels(Path(labels_file).read_text(encoding="utf-8"))
    for label, case in zip(labels, labelled_cases(labels_file, folder)):
        by_owner[owner_of(label.file)].append(case)
    return by_owner


def replayed_by_owner(folder):
    by_owner = defaultdict(list)
    for path, transcript in transcripts_in(folder):
        by_owner[owner_of(path)] += replay_cases(transcript.items)
    return by_owner
