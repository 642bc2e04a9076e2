"""`clprof upgrade` brings an older trace up to date, and never harms it. Sanitizers: asan"""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from support.build import CLPROF, clprof, query, scalar
from support.formats import execute, released_trace, view_rows
from support.generate import FORMAT_VERSION, TraceBuilder
from support.recording import await_true, default_signals, record

LONG_TRACE_CALLS = 220_000


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "traces").mkdir()
    return released_trace(tmp_path / "traces", "1-recovered.clprof")


@pytest.fixture
def long_trace(trace):
    """Long enough for a scan to be noticed, and an upgrade to be caught under way."""
    execute(
        trace,
        f"""WITH RECURSIVE n(i) AS (SELECT 1024 UNION ALL SELECT i + 1 FROM n
                                    LIMIT {LONG_TRACE_CALLS})
            INSERT INTO call SELECT i, 1, (SELECT name_id FROM call), i, 1, 0, 1, 0, 0, NULL, NULL
            FROM n;
            INSERT INTO call_block SELECT id >> 10, min(start_ns), max(start_ns) + 1 FROM call
            WHERE id >= 1024 GROUP BY 1""",
    )
    return trace


def files_beside(trace):
    return {path.name: path.read_bytes() for path in trace.parent.iterdir()}


# A new trace does without these constraints.
NOT_NULL_IN_FORMAT_1 = {
    *(("call", name) for name in ["thread_id", "name_id", "start_ns", "count", "depth", "waits"]),
    *(("command", name) for name in ["call_id", "kind", "name_id", "timing"]),
}


def not_null_columns(trace):
    sql = 'SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE "notnull"'
    return set(query(trace, sql))


def schema(trace):
    return query(
        trace,
        """SELECT m.type, m.name, c.name, c.type, c.pk, iif(m.type = 'view', sql, '')
           FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, 2, 3""",
    )


def test_the_result_has_the_schema_of_a_new_trace_and_the_rows_of_the_old(trace, tmp_path):
    old = shutil.copy(trace, tmp_path / "old.clprof")
    trace.chmod(0o640)
    assert f"from format 1 to format {FORMAT_VERSION}" in clprof("upgrade", trace).stderr
    assert scalar(trace, "PRAGMA user_version") == FORMAT_VERSION
    assert scalar(trace, "PRAGMA integrity_check") == "ok"
    new = record(tmp_path, "open").trace
    assert schema(trace) == schema(new)
    assert not_null_columns(trace) == not_null_columns(new) | NOT_NULL_IN_FORMAT_1
    assert view_rows(trace, old) == view_rows(old, old)
    assert set(query(trace, "SELECT timing = 'ok', timed_by FROM commands")) == {
        (1, "event"),
        (0, None),
    }
    assert list(files_beside(trace)) == [trace.name]
    assert trace.stat().st_mode & 0o777 == 0o640


def test_a_trace_that_is_up_to_date_is_left_alone(trace, tmp_path):
    assert clprof("upgrade", "--quiet", trace).stderr == ""
    for current in [trace, record(tmp_path, "open launch finish").trace]:
        before = current.stat()
        assert "already up to date" in clprof("upgrade", current).stderr
        assert current.stat().st_mtime_ns == before.st_mtime_ns


def test_what_a_user_added_is_kept(trace):
    execute(
        trace,
        """CREATE TABLE notes AS SELECT 'slow run' AS text;
           CREATE VIEW mine AS SELECT count(*) FROM ranges""",
    )
    clprof("upgrade", trace)
    assert query(trace, "SELECT * FROM notes, mine") == [("slow run", 5)]


def test_a_link_is_followed(trace, tmp_path):
    (tmp_path / "link.clprof").symlink_to(trace)
    clprof("upgrade", tmp_path / "link.clprof")
    assert (tmp_path / "link.clprof").is_symlink()
    assert scalar(trace, "PRAGMA user_version") == FORMAT_VERSION


def test_a_long_trace_is_scanned_and_says_so_until_it_is_upgraded(long_trace):
    before = clprof("report", long_trace, "--format", "json")
    assert f"clprof upgrade {long_trace}" in before.stderr
    assert "upgrade" not in clprof("report", long_trace, "--from", "1ms").stderr
    clprof("upgrade", long_trace)
    after = clprof("report", long_trace, "--format", "json")
    assert after.stdout == before.stdout and "clprof upgrade" not in after.stderr


def test_a_short_trace_is_scanned_without_a_word(trace):
    assert "clprof upgrade" not in clprof("report", trace).stderr


def test_statistics_are_added_to_a_trace_of_the_newest_format(tmp_path):
    with TraceBuilder(tmp_path / "t.clprof", end_ns=100) as trace:
        trace.call("clFlush", 10, 20)
    assert "now up to date" in clprof("upgrade", trace.path).stderr
    assert scalar(trace.path, "SELECT count(*) FROM statistics_cache") == 1


def stop_under_way(trace):
    """Starts an upgrade, and stops the process while its copy is there. That may take attempts."""
    whole = trace.read_bytes()
    while True:
        process = subprocess.Popen(
            [CLPROF, "upgrade", trace], stderr=subprocess.PIPE, preexec_fn=default_signals
        )
        await_true(
            lambda started=process: any(trace.parent.glob(".*.tmp")) or started.poll() is not None,
            "the copy",
        )
        process.send_signal(signal.SIGSTOP)
        if process.returncode is None:
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if any(trace.parent.glob(".*.tmp")):
            return process
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0, process.stderr.read()
        trace.write_bytes(whole)


def test_a_kill_leaves_the_old_trace_whole(long_trace):
    before = long_trace.read_bytes()
    with stop_under_way(long_trace) as process:
        process.kill()
    assert long_trace.read_bytes() == before
    clprof("upgrade", long_trace)
    assert scalar(long_trace, "SELECT count(*) FROM calls") > LONG_TRACE_CALLS


def test_ctrl_c_leaves_no_copy_behind(long_trace):
    with stop_under_way(long_trace) as process:
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == -signal.SIGINT
    assert list(files_beside(long_trace)) == [long_trace.name]
    assert scalar(long_trace, "SELECT count(*) FROM calls") > LONG_TRACE_CALLS


def test_a_full_disk_leaves_the_old_trace_and_nothing_else(long_trace):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    before = files_beside(long_trace)
    assert long_trace.name in clprof("upgrade", long_trace, status=1, preexec_fn=limit).stderr
    assert files_beside(long_trace) == before


def test_a_trace_with_impossible_rows_is_refused(trace):
    execute(trace, "UPDATE command SET kind = 99 WHERE id = 5")
    before = files_beside(trace)
    assert f"{trace} is corrupt" in clprof("upgrade", trace, status=1).stderr
    assert files_beside(trace) == before


def test_an_unfinished_trace_is_sent_to_recover(trace):
    execute(trace, "UPDATE setting SET value = 'recording' WHERE key = 'state'")
    assert "clprof recover" in clprof("upgrade", trace, status=1).stderr


def test_a_trace_in_wal_mode_is_upgraded_once_its_reader_has_gone(trace):
    with closing(sqlite3.connect(trace, isolation_level=None)) as reader:
        reader.executescript("PRAGMA journal_mode = WAL; UPDATE thread SET name = 'in the log'")
        assert "open in another program" in clprof("upgrade", trace, status=1).stderr
        left = files_beside(trace)
    for name, data in left.items():
        trace.with_name(name).write_bytes(data)
    clprof("upgrade", trace)
    assert list(files_beside(trace)) == [trace.name]
    assert query(trace, "SELECT DISTINCT name FROM threads") == [("in the log",)]
