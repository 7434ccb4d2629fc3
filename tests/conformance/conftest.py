import compileall
import shutil
import sys
from pathlib import Path

import pytest

import jevcompact


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A folder with the adapter beside a copy of the library, compiled once so that copies of it start quickly."""
    folder = tmp_path_factory.mktemp("library")
    unused = shutil.ignore_patterns("__pycache__", "cli", "plugin")
    shutil.copytree(Path(jevcompact.__file__).parent, folder / "jevcompact", ignore=unused)
    shutil.copy(Path(__file__).with_name("adapter.py"), folder)
    compileall.compile_dir(folder, quiet=1)
    return folder


@pytest.fixture(scope="session")
def adapter_in():
    """Without site-packages, the copy beside the adapter is the only one that it can import."""
    return lambda folder: [sys.executable, "-S", str(folder / "adapter.py")]
