"""Traces on a file system that clprof must not use SQLite's write-ahead log on. A FUSE mount of a
local folder stands in for one."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest
from support.build import CLPROF, clprof, scalar
from support.drivers import FAKE
from support.job import merge
from support.recording import Run, await_true, scenario

# Leaves what a collector does that is killed in the middle of a commit.
DIE_WHILE_WRITING = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("INSERT INTO lane_page VALUES (NULL, randomblob(1000000))")
os._exit(0)
"""


@pytest.fixture
def mounted(tmp_path):
    behind, folder = tmp_path / "behind", tmp_path / "mounted"
    behind.mkdir()
    folder.mkdir()
    if not shutil.which("bindfs"):
        pytest.skip("bindfs is not installed")
    result = subprocess.run(["bindfs", "--no-allow-other", behind, folder], capture_output=True)
    if result.returncode != 0:
        pytest.skip(f"FUSE cannot be mounted here: {result.stderr.decode()}")
    yield folder
    subprocess.run(["fusermount3", "-u", "-z", folder], check=True)


def start(tmp_path, pattern, steps, rank=0):
    command = [CLPROF, "run", "-q", "-o", pattern, *scenario(steps)]
    return Run(tmp_path, command, FAKE | {"SLURM_PROCID": str(rank)})


def commands_reported(path):
    """0 if a collector that is slow to commit kept the report out."""
    result = clprof("report", path, "--format=json", status=None)
    if "database is locked" in result.stderr:
        return 0
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["run"][0]["commands"]


def await_commands(path, count):
    await_true(lambda: path.exists() and path.stat().st_size > 0, "the trace")
    await_true(lambda: commands_reported(path) >= count, "rows to be committed")


def test_ranks_record_and_merge_with_no_write_ahead_log(tmp_path, mounted):
    steps = "open launch=3000 finish await_file=go launch=5 finish"
    with ExitStack() as stack:
        runs = [
            stack.enter_context(start(tmp_path, mounted / "t.%r", steps, rank)) for rank in range(2)
        ]
        for rank, run in enumerate(runs):
            run.await_pause()
            path = mounted / f"t.{rank}"
            await_commands(path, 1)
            assert path.read_bytes()[18:20] == b"\1\1", "the header says WAL"
        assert list(mounted.glob("*-wal")) + list(mounted.glob("*-shm")) == []
        for run in runs:
            run.resume()
            run.wait()
    assert commands_reported(merge(mounted / "job", mounted / "t.0", mounted / "t.1")) == 6010
    assert sorted(path.name for path in mounted.iterdir()) == ["job", "t.0", "t.1"]


def test_a_reader_that_stays_does_not_cost_the_trace(tmp_path, mounted):
    path = mounted / "t"
    with start(tmp_path, path, "open launch finish await_file=go launch=5 finish") as run:
        run.await_pause()
        await_commands(path, 1)
        with closing(sqlite3.connect(path, isolation_level=None, timeout=60)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM calls").fetchall()
            run.resume()
            time.sleep(4)  # longer than other connections wait for a lock
        run.wait()
    assert scalar(path, "SELECT count(*) FROM commands") == 6


def test_a_killed_rank_is_recovered_and_merged(tmp_path, mounted):
    path = mounted / "t"
    with start(tmp_path, path, "open launch=50 finish await_file=go") as run:
        run.await_pause()
        await_commands(path, 50)
        run.process.send_signal(signal.SIGKILL)
    subprocess.run([sys.executable, "-c", DIE_WHILE_WRITING, path], check=True)
    assert (mounted / "t-journal").exists()
    assert "clprof recover" in clprof("merge", "-o", mounted / "job", path, status=1).stderr
    clprof("recover", path)
    assert commands_reported(merge(mounted / "job", path)) == 50
