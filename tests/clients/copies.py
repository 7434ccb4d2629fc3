"""Following, as a model would, what the copy of a session says about its originals."""

import re
from pathlib import Path


def original_files(request):
    """The files that the request's notes and lines lead to, by way of its one notice."""
    [folder] = re.findall(r"in the text file (.*?)/REF\.txt", str(request))
    refs = dict.fromkeys(re.findall(r"ref=([0-9a-f]+)\b(?! lists)", str(request)))
    assert refs
    return [Path(folder, f"{ref}.txt") for ref in refs]
