"""Drives a program that obeys lines, such as tests/programs/server.c, under `clprof run`."""

import signal
import subprocess
from contextlib import contextmanager

from support.build import TEST_BIN, clprof
from support.drivers import FAKE
from support.recording import await_true, start


class Server:
    def __init__(self, run):
        self.run, self.asked = run, 1
        self._await_answers()

    def _await_answers(self):
        def has_answered():
            return len(self.run.saw("done")) >= self.asked

        await_true(lambda: has_answered() or self._is_gone(), "the server's answer")
        assert has_answered(), self.run.stderr

    def _is_gone(self):
        """The server outlives a clprof that was killed."""
        return self.run.process.poll() not in (None, -signal.SIGKILL)

    def ask(self, *lines):
        self.run.process.stdin.write("".join(line + "\n" for line in lines).encode())
        self.run.process.stdin.flush()
        self.asked += len(lines)
        self._await_answers()

    def control(self, verb, status=0):
        return clprof("control", verb, cwd=self.run.cwd, status=status)

    def await_collector(self, is_paused=True):
        """A late collector keeps more of a pause. A request that changes nothing makes it look."""
        self.control("stop" if is_paused else "start")

    def end(self, status=7):
        self.run.process.stdin.close()
        return self.run.wait(status)

    @property
    def spool_bytes(self):
        return self.run.trace.with_name("t.clprof.spool").stat().st_size


@contextmanager
def serve(folder, *options, command=(TEST_BIN / "server",), driver=FAKE):
    with start(folder, command, driver, ["-q", *options], stdin=subprocess.PIPE) as run:
        yield Server(run)


def launches(run):
    """How many timed launches each kernel has. There must be no others."""
    assert run.timings.keys() <= {"ok"}
    return dict(run.query("SELECT kernel, count(*) FROM launches GROUP BY 1"))
