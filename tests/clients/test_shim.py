import subprocess
from pathlib import Path

from .isolation import PATIENCE


def test_the_shim_against_a_fake_host():
    cases = Path(__file__).with_name("shim.test.mjs")
    done = subprocess.run(["node", "--test", cases], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
