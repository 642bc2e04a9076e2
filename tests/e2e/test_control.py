"""Recording on demand: --paused, --range, `clprof control` and the calls of clprof.h.

Sanitizers: asan
"""

import os
import signal
import time
from types import SimpleNamespace

import pytest
from support import perfetto
from support.build import clprof
from support.drivers import FAKE, fake
from support.host import section
from support.job import as_rank, merge
from support.recording import as_root, await_true, start
from support.server import launches, serve

EVERYWHERE = 5  # the main thread, three others and a child


def recorded_ns(run):
    paused_ns = run.scalar("SELECT sum(end_ns - start_ns) FROM pauses")
    return int(run.meta["end_ns"]) - paused_ns


@pytest.mark.parametrize("is_inside", [False, True], ids=["control", "clprof.h"])
def test_windows_have_exactly_their_own_launches(tmp_path, is_inside):
    with serve(tmp_path, "--paused", driver=fake("reuse")) as server:
        switch = server.ask if is_inside else server.control
        for window in 1, 2, 3:
            server.ask("launch unwanted 40")
            switch("start")
            switch("start")
            server.ask(f"launch wanted{window} {window * 10}")
            switch("stop")
            switch("stop")
        server.ask("launch unwanted 40")
        run = server.end()
    assert launches(run) == {f"wanted{window}": window * 10 * EVERYWHERE for window in (1, 2, 3)}
    assert run.scalar("SELECT count(*) FROM pauses") == 4
    assert section(run, "run")[0]["wall_ns"] == recorded_ns(run)
    assert sum(row["time_ns"] for row in section(run, "summary")) == recorded_ns(run)
    assert "in 3 windows" in clprof("report", run.trace).stdout.replace("\n  ", " ")
    outside = "SELECT count(*) FROM {} c JOIN pauses p ON c.{} > p.start_ns AND c.{} < p.end_ns"
    assert run.scalar(outside.format("calls", "start_ns", "end_ns")) == 0
    assert run.scalar(outside.format("cpu_samples", "time_ns", "time_ns")) == 0


def test_launches_right_at_the_edges_are_told_apart(tmp_path):
    with serve(tmp_path) as server:
        server.ask(*["begin inside 1", "stop", "begin outside 1", "start"] * 200, "finish")
        assert launches(server.end()) == {"inside": 200}


def test_commands_in_flight_at_an_edge(tmp_path):
    with serve(tmp_path, "--paused") as server:
        server.ask("begin early 300000000", "start", "begin late 300000000", "stop", "finish")
        run = server.end()
    assert launches(run) == {"late": 1}
    assert run.scalar("SELECT duration_ns FROM commands WHERE name = 'late'") >= 300_000_000
    assert section(run, "devices")[0]["busy_ns"] <= recorded_ns(run)


@pytest.mark.parametrize("returns", [True, False], ids=["returns", "is killed"])
def test_a_wait_that_lasts_through_a_whole_window_keeps_the_device_busy(tmp_path, returns):
    steps = "open user_event launch=3 background [ await_file=go set_user_event=0 ] finish"
    with start(tmp_path, steps, FAKE, ["-q", "--paused"]) as run:
        pid = run.await_pause()
        time.sleep(0.3)
        clprof("control", "start", run.trace)
        time.sleep(0.1)
        clprof("control", "stop", run.trace)
        run.resume() if returns else os.kill(pid, signal.SIGKILL)
        run.wait(0 if returns else 128 + signal.SIGKILL)
    assert run.column("SELECT name FROM calls") == ["clFinish"]
    [summary] = section(run, "run")
    assert summary["wall_ns"] == recorded_ns(run) >= 100_000_000
    assert section(run, "devices")[0]["busy_ns"] == summary["wall_ns"]


def test_a_pause_keeps_objects_and_builds_and_nothing_for_each_call(tmp_path):
    with serve(tmp_path, "--paused", driver=fake("reuse")) as server:
        server.await_collector()
        server.ask("churn 100", "keep")
        before = server.spool_bytes
        server.ask("churn 20000", *["launch unwanted 1"] * 3)
        server.ask("start", "launch kept 1", "stop")
        assert server.spool_bytes - before < 40_000
        run = server.end()
    assert launches(run) == {"kept": 4}
    assert run.column("SELECT DISTINCT argument_local_bytes FROM shape") == [6]
    assert run.column("SELECT value FROM launch_arguments WHERE position = 0") == [1000] * 4
    assert run.query("SELECT size_bytes FROM memory WHERE released_ns IS NULL") == [(12345,)]
    assert run.scalar("SELECT count(*) FROM memory") < 100
    assert run.column("SELECT DISTINCT status FROM build") == [0]
    assert run.query("SELECT * FROM ranges") == []
    assert {row["topic"] for row in section(run, "notices")} - {"overhead"} == {"paused"}


def test_a_pause_keeps_each_distinct_build_and_not_its_repeats(tmp_path):
    with serve(tmp_path, "--paused", driver=fake("reuse")) as server:
        server.await_collector()
        server.ask("rebuild 1000", "link", "rebuild 10", "start", "begin wanted 1", "stop")
        assert server.spool_bytes < 100_000
        run = server.end()
    builds = """SELECT CAST(c.data AS TEXT), options, status FROM build
                JOIN program p ON p.id = program_id JOIN content c ON c.id = source_id"""
    assert {row for row in run.query(builds) if row[1]} == {
        ("/* whole */", "-DEVEN", 0),
        ("/* whole */", "-DODD", 0),
        ("#error faulty", "-DEVEN", -2),
        ("/* part */", "-DPART", 0),
    }
    assert run.scalar("SELECT count(*) FROM build") < 200  # of 8,000
    assert run.column("SELECT source FROM codes WHERE kernel = 'wanted'") == ["/* part */"]
    left = {row["kind"]: row["unreleased"] for row in section(run, "objects")}
    assert (left["program"], left["kernel"]) == (1, 0)


def test_a_build_in_a_pause_is_safe_from_a_kill(tmp_path):
    with serve(tmp_path, "--paused") as server:
        run = server.run
        server.await_collector()
        run.process.kill()
        run.wait(-signal.SIGKILL)
        clprof("recover", run.trace)
    assert run.column("SELECT status FROM build") == [0]


@pytest.mark.parametrize("victim", ["program", "clprof"])
def test_a_kill_while_paused_loses_no_window(tmp_path, victim):
    with serve(tmp_path, "--paused") as server:
        run = server.run
        server.ask("start", "launch wanted 10", "stop", "launch unwanted 10", "keep")
        if victim == "program":
            os.kill(int(run.saw("pid")[0]), signal.SIGKILL)
            run.wait(128 + signal.SIGKILL)
        else:
            run.process.kill()
            run.wait(-signal.SIGKILL)
            server.ask("start", "launch unwanted 1")
            assert "clprof recover" in clprof("control", "start", run.trace, status=1).stderr
            clprof("recover", run.trace)
    assert launches(run) == {"wanted": 10 * EVERYWHERE}
    assert run.scalar("SELECT max(end_ns) FROM pauses") == int(run.meta["end_ns"])


def test_finish_completes_the_trace_while_the_program_runs_on(tmp_path):
    with serve(tmp_path) as server:
        run = server.run
        server.ask("launch wanted 10", "begin running 200000000")
        server.control("finish")
        assert [path.name for path in run.cwd.iterdir()] == ["t.clprof"]
        assert (run.meta["state"], run.meta["stop_reason"]) == ("complete", "finish")
        assert "exit_status" not in run.meta
        assert launches(run) == {"wanted": 10 * EVERYWHERE, "running": 1}
        finished = run.trace.read_bytes()
        server.ask("start", "launch unwanted 5000", "churn 2000")
        assert "it is finished" in clprof("control", "start", run.trace, status=1).stderr
        run.process.send_signal(signal.SIGTERM)
        run.wait(128 + signal.SIGTERM)
    assert run.trace.read_bytes() == finished


def test_a_duration_counts_from_the_first_start_and_finishes_the_trace(tmp_path):
    with serve(tmp_path, "--paused", "--duration", "700ms") as server:
        run = server.run
        server.ask("start", "begin wanted 1000000000")  # the rest of its second is a pause
        await_true(lambda: not list(run.cwd.glob("*.spool")), "the trace")
        assert run.meta["stop_reason"] == "duration"
        assert recorded_ns(run) == section(run, "run")[0]["wall_ns"] == 700_000_000
        assert launches(server.end()) == {"wanted": 1}


def test_only_the_threads_in_matching_ranges_are_recorded(tmp_path):
    with serve(tmp_path, "--range", "solve*", driver=fake("reuse")) as server:
        server.ask("launch unwanted 5", "ranges 50")
        server.await_collector(is_paused=False)
        before = server.spool_bytes
        server.ask("churn 20000")
        assert server.spool_bytes - before < 100_000
        server.ask("stop", "ranges 5", "start", "ranges 10")
        run = server.end()
    assert launches(run) == {"inside": 120}
    assert run.query("SELECT name, count(*) FROM ranges GROUP BY 1") == [("solve step", 60)]
    # The kernels run after their ranges have ended, and still count as busy time.
    busy_ns = run.scalar("SELECT sum(end_ns - start_ns) FROM commands WHERE kind = 'kernel'")
    assert section(run, "devices")[0]["kernel_ns"] == busy_ns
    assert section(run, "run")[0]["wall_ns"] == recorded_ns(run)


@pytest.mark.parametrize(
    "options, words", [(["--paused"], "stayed paused"), (["--range", "x"], "matches --range")]
)
def test_a_recording_that_never_began_says_why(tmp_path, options, words):
    with serve(tmp_path, *options) as server:
        server.ask("ranges 1")
        run = server.end()
    assert words in run.stderr and run.query("SELECT * FROM calls") == []
    assert section(run, "run")[0]["wall_ns"] == 0


def test_pauses_are_exported_and_merged(tmp_path):
    runs = []
    for _ in range(2):
        with serve(tmp_path, "--paused") as server:
            server.ask("start", "launch wanted 3", "stop", "launch unwanted 1")
            runs.append(server.end())
    clprof("export", runs[0].trace, "-o", tmp_path / "t.json")
    imported = perfetto.assert_faithful(tmp_path / "t.json", runs[0].trace)
    assert sum(each.category == "pause" for each in imported.slices) == 2

    # The second rank's window lies on the first one's, or well after it.
    opened_ns = [run.scalar("SELECT min(end_ns) FROM pauses") for run in runs]
    lengths_ns = [recorded_ns(run) for run in runs]
    for apart_ns, combine in (0, max), (int(runs[0].meta["end_ns"]) - opened_ns[0], sum):
        as_rank(runs[0].trace, 0, "a", 0)
        as_rank(runs[1].trace, 1, "b", opened_ns[0] - opened_ns[1] + apart_ns)
        merged = SimpleNamespace(trace=merge(tmp_path / "m.clprof", *(run.trace for run in runs)))
        assert section(merged, "run")[0]["wall_ns"] == combine(lengths_ns)


def test_what_cannot_be_controlled_gets_a_clear_error(tmp_path):
    def error(*words, status=1):
        return clprof("control", *words, cwd=tmp_path, status=status).stderr

    assert "not start, stop or finish" in error("pause", status=2)
    assert "no trace is being recorded in this folder" in error("start")
    assert "missing.clprof" in error("stop", "missing.clprof")
    assert "--delay" in clprof("run", "--paused", "--delay", "1s", "true", status=125).stderr
    with serve(tmp_path, "--delay", "1000s") as server:
        assert "waiting for the end of --delay" in server.control("start", status=1).stderr
        server.control("finish")
        assert server.end().meta["stop_reason"] == "finish"


@as_root
def test_another_user_is_refused(tmp_path):
    with serve(tmp_path, "--paused") as server:
        os.chown(f"{server.run.trace}.spool", 65534, 65534)
        assert "another user" in clprof("control", "start", server.run.trace, status=1).stderr
        assert "stayed paused" in server.end().stderr
