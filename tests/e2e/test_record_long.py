"""A long run is added up on several threads, with the result of one. Sanitizers: asan tsan"""

import json
import shutil
import sqlite3
from contextlib import closing

from support.build import clprof, scalar
from support.recording import record

STATISTICS = "SELECT data FROM statistics_cache"


def test_the_stored_statistics_are_those_that_one_thread_computes(tmp_path):
    trace = record(tmp_path, "mute open launch=60000 finish sleep=500").trace
    verdict = json.loads(clprof("report", trace, "--format", "json").stdout)["verdict"]
    assert verdict[0]["steady"]
    copy = shutil.copy(trace, tmp_path / "copy.clprof")
    with closing(sqlite3.connect(copy)) as database, database:
        assert database.execute("DELETE FROM statistics_cache").rowcount == 1
    clprof("upgrade", copy)
    assert scalar(copy, STATISTICS) == scalar(trace, STATISTICS)
