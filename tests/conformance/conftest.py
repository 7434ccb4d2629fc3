import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def adapter_command():
    """Runs the adapter from any folder, on the library beside these tests."""
    root = str(Path(__file__).parents[2])
    start = f"import sys; sys.path.insert(0, {root!r}); from tests.conformance.adapter import main; main()"
    return [sys.executable, "-S", "-c", start]
