"""Keeping the real clients away from the network, and from the settings and keys of whoever runs the tests."""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATIENCE = 120  # seconds; only so that a hang ends
_PACKAGES = Path(__file__).with_name("node_modules")

_NEW_USER, _NEW_NETWORK = 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def leave_the_network():
    """From here on, this thread and all that it starts have only a loopback interface of their own."""
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_NETWORK | (_NEW_USER if user else 0)):
        raise OSError(ctypes.get_errno(), "the clients run only in a network namespace, and none could be made")
    if user:
        for name, text in {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}.items():
            Path("/proc/self", name).write_text(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


class Client:
    """A pinned client with a project, a home and a whole environment of its own."""

    def __init__(self, folder, model, program_pattern):
        self.model, self.project, self.home = model, folder / "project", folder / "home"
        for name in ("project", "home", "tmp", "bin"):
            (folder / name).mkdir()
        program = min(_PACKAGES.glob(program_pattern), default=None)
        assert program, "run `npm ci --ignore-scripts --prefix tests/clients` first"
        (folder / "bin" / program.name).symlink_to(program)
        path = os.pathsep.join(map(str, [folder / "bin", Path(sys.executable).parent, "/usr/bin", "/bin"]))
        self.env = {"HOME": str(self.home), "TMPDIR": str(folder / "tmp"), "PATH": path}

    def run(self, *command, **variables):
        env = {**self.env, **variables}
        done = subprocess.run(
            command, cwd=self.project, env=env, input="", capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def jevcompact(self, *arguments):
        return self.run(sys.executable, "-m", "jevcompact", *arguments, PYTHONPATH=str(ROOT))
