"""Each way of installing gives a command that works outside the checkout."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", dist, ROOT], check=True)
    return {"wheel": next(dist.glob("*.whl")), "sdist": next(dist.glob("*.tar.gz")), "git": f"git+{ROOT.as_uri()}"}


@pytest.fixture(autouse=True)
def scratch_home():
    """pip keeps its settings in the home folder, and these commands look for nothing there."""


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_an_installed_copy_compacts_and_writes_the_demo(sources, source, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    subprocess.run([tmp_path / "env/bin/pip", "install", "--quiet", sources[source]], check=True)
    command, example = tmp_path / "env/bin/jevcompact", (ROOT / "jevcompact/cli/assets/example.json").read_bytes()
    compacted = subprocess.check_output([command, "compact"], input=example, cwd=tmp_path, env={})
    assert json.loads(compacted)[-6:] == json.loads(example)[-6:] and len(compacted) < len(example) / 2
    subprocess.run([command, "demo"], cwd=tmp_path, env={}, check=True)
    assert b"<canvas" in (tmp_path / "jevcompact-demo.html").read_bytes()
    assert list(tmp_path.glob("env/lib/*/site-packages/jevcompact/py.typed"))
