"""Runs clprof on a pseudo-terminal."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from contextlib import suppress

from support.build import CLPROF


def on_terminal(columns, lines, *arguments, **env):
    """All that clprof prints there. It must succeed. Keywords add to the environment."""
    leader, follower = pty.openpty()
    fcntl.ioctl(follower, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    env = os.environ | dict(TERM="xterm", LC_ALL="C.UTF-8", COLUMNS="", NO_COLOR="") | env
    with subprocess.Popen([CLPROF, *arguments], stdout=follower, stderr=follower, env=env) as run:
        os.close(follower)
        output = b""
        with suppress(OSError):  # how a terminal says that the other side has closed
            while chunk := os.read(leader, 65536):
                output += chunk
    os.close(leader)
    assert run.returncode == 0, output
    return output.decode().replace("\r\n", "\n")
