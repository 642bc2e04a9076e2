"""Where the programs under test are, and how to run clprof."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLPROF_BUILD", SOURCE / "build/check")).absolute()
CLPROF = BUILD / "bin/clprof"
TEST_BIN = BUILD / "tests/bin"
TEST_LIB = BUILD / "tests/lib"


def cache_value(name):
    """A variable of the build's CMake cache."""
    for line in (BUILD / "CMakeCache.txt").read_text().splitlines():
        if line.startswith(name + ":"):
            return line.partition("=")[2]
    return ""


SANITIZE = cache_value("CLPROF_SANITIZE")


def clprof(*arguments, status=0, env=None, timeout=300, **options):
    """Runs clprof and checks its exit status, unless that is None. `env` adds variables."""
    result = subprocess.run(
        [CLPROF, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
        **options,
    )
    assert status is None or result.returncode == status, (result.returncode, result.stderr)
    return result


def query(trace, sql, *parameters):
    """The rows of a query on a trace, as tuples."""
    uri = Path(trace).resolve().as_uri() + "?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="surrogateescape")
        return database.execute(sql, parameters).fetchall()


def scalar(trace, sql, *parameters):
    """The one value that a query gives."""
    [(value,)] = query(trace, sql, *parameters)
    return value
