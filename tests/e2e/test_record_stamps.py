"""In-kernel timing, on the fake driver's imitation of NVIDIA's. Sanitizers: asan tsan"""

import json
import os
import signal
import sqlite3

import pytest
from support.build import clprof
from support.drivers import fake
from support.recording import (
    assert_causal,
    assert_faithful,
    await_true,
    plain,
    record,
    start,
    unsanitized,
)

NVIDIA = fake("nvidia epoch_ns=1700000000000000000")
WARM_UP = 66  # launches of that step
OPEN = "open size=64 warm_up"


def methods(run):
    sql = "SELECT timed_by, count(*) FROM commands WHERE kind = 'kernel' AND timing = 'ok'"
    return dict(run.query(f"{sql} GROUP BY 1"))


def stamped(run):
    return methods(run).get("kernel_clock", 0)


def stamped_so_far(run):
    try:
        return stamped(run)
    except sqlite3.OperationalError:
        return 0


def reasons(run):
    report = json.loads(clprof("report", run.trace, "--format", "json").stdout)
    return [row["text"] for row in report["notices"] if row["topic"] == "events"]


@pytest.mark.parametrize("options", [(), ("--unwind",)], ids=["short path", "general path"])
def test_short_frequent_launches_get_their_own_times_without_events(tmp_path, options):
    steps = f"{OPEN} counters size=500 launch=3 size=900 launch=2 finish counters"
    run = record(tmp_path, steps, NVIDIA, options=("-q", *options))
    assert_faithful(run)
    assert_causal(run)
    assert methods(run) == {"event": WARM_UP, "kernel_clock": 5}
    sql = "SELECT duration_ns FROM commands WHERE timed_by = 'kernel_clock' ORDER BY id"
    assert run.column(sql) == [1500] * 3 + [1900] * 2
    assert run.counters["stamped"] == 5
    assert (run.meta["timing"], run.stderr, reasons(run)) == ("auto", "", [])


def test_the_program_gets_the_same_results_and_answers(tmp_path):
    steps = f"""{OPEN} rounds=3 launch=2 buffer=512 use_buffer launch clone_kernel rounds=5 launch
        kernel=shift warm_up launch kernel launch release_kernel all_kernels size=7 launch
        events launch marker finish queue_info try_times program_references
        release_events close counters"""
    run, bare = record(tmp_path, steps, NVIDIA), plain(tmp_path, steps, NVIDIA)
    assert stamped(run) >= 8
    assert run.counters["results"] == bare.counters["results"]
    assert run.experience[0] == bare.experience[0]
    varying = ("counters", "handle")
    seen = [[s for s in r.experience[1] if not s.startswith(varying)] for r in (run, bare)]
    assert seen[0] == seen[1]


def test_all_of_clprofs_objects_go_with_the_programs(tmp_path):
    run = record(tmp_path, f"repeat=70 [ {OPEN} launch finish close ] counters", NVIDIA)
    assert stamped(run) == 70
    assert (run.counters["objects_alive"], run.counters["bad_handles"]) == (0, 0)


@pytest.mark.parametrize(
    "fault, steps, reason",
    [
        ("variable", OPEN, "variables"),
        ("cubin", OPEN, "does not understand"),
        ("no_build", OPEN, "could not be built"),
        ("spills", OPEN, "spill"),
        ("registers", OPEN, "occupancy"),
        ("coarse", OPEN, "timer"),
        ("other_epoch", OPEN, "timer"),
        ("other_address", OPEN, "host's memory"),
        ("no_launch", OPEN, "refused"),
        ("no_launch", f"{OPEN} size=64 launch_shapes", "refused"),
        ("1", "open=profiling size=64 warm_up", "times them itself"),
        ("1", f"{OPEN} enable_profiling", "times them itself"),
        ("1", "open=out_of_order size=64 warm_up", "out of order"),
        ("1", f"{OPEN} size=4194305", "work-items"),
    ],
)
def test_any_doubt_keeps_the_events_and_is_noted(tmp_path, fault, steps, reason):
    driver = fake(f"nvidia={fault}") | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    run = record(tmp_path, f"{steps} launch=3 finish", driver)
    assert_faithful(run)
    assert run.timings.keys() == {"ok"} and stamped(run) == 0
    [text] = reasons(run)
    assert "scale" in text and reason in text
    assert run.stderr == ""


def test_long_or_rare_launches_get_no_copy(tmp_path):
    steps = "open size=250000 warm_up kernel=shift size=64 launch=60 finish launch finish counters"
    run = record(tmp_path, steps, NVIDIA)
    assert (stamped(run), run.counters["binary_programs"], reasons(run)) == (0, 0, [])


def test_a_launch_that_two_threads_read_counts_once_towards_a_copy(tmp_path):
    """The wait comes while clprof's helper reads a launch's times. A copy takes 64 launches."""
    steps = "open size=64 launch=63 sleep=120 finish sleep=100 launch finish sleep=50 counters"
    run = record(tmp_path, steps, fake("nvidia slow_helper_ns=1000000"))
    assert methods(run) == {"event": 64}
    assert run.counters["binary_programs"] == 0


def test_registers_are_found_once_where_the_drivers_cache_hides_them(tmp_path):
    driver = fake("nvidia=cached") | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    runs = [record(tmp_path, f"{OPEN} launch finish counters", driver) for _ in range(2)]
    assert [(stamped(run), run.counters["binary_programs"]) for run in runs] == [(1, 3), (1, 1)]


def test_copies_are_compiled_where_that_blocks_no_call_of_the_program(tmp_path):
    driver = NVIDIA | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    steps = f"{OPEN} launch kernel=shift warm_up launch kernel launch finish counters"
    run = record(tmp_path, steps, driver)
    assert stamped(run) >= 3
    assert run.counters["binary_programs"] == 4  # twice for each kernel name
    assert run.counters["blocking_builds"] == 0


def test_timing_events_gives_every_command_an_event(tmp_path):
    steps = f"{OPEN} launch marker barrier write finish counters"
    auto = record(tmp_path, steps, NVIDIA)
    assert auto.query("SELECT kind, timing FROM commands WHERE kind <> 'kernel' ORDER BY id") == [
        ("sync", "skipped"),
        ("sync", "skipped"),
        ("transfer", "ok"),
    ]
    events = record(tmp_path, steps, NVIDIA, options=("-q", "--timing", "events"))
    assert (events.timings, events.meta["timing"]) == ({"ok": WARM_UP + 4}, "events")
    assert (stamped(events), events.counters["binary_programs"]) == (0, 0)


@pytest.mark.parametrize("options", [("--timing", "stamps"), ("--timing=auto", "--calls-only")])
def test_a_timing_that_cannot_be_is_refused(tmp_path, options):
    assert "--timing" in record(tmp_path, "open", NVIDIA, status=125, options=options).stderr


@pytest.mark.parametrize(
    "wait",
    [
        "finish",
        "read",
        "events launch wait",
        "events marker poll",
        "events launch callback await_callbacks",
        "events marker events=0 queue launch_after=1 finish",
    ],
)
def test_a_kill_loses_no_launch_that_was_waited_for(tmp_path, wait):
    run = record(tmp_path, f"{OPEN} launch=20 {wait} raise=9", NVIDIA, status=137)
    assert stamped(run) >= 20 and "unfinished" not in run.timings


@pytest.mark.parametrize("ending", ["", "release_queue", "close"])
def test_launches_that_nobody_waits_for_are_picked_up(tmp_path, ending):
    with start(tmp_path, f"{OPEN} launch=9 {ending} await_file=go", NVIDIA) as run:
        pid = run.await_pause()
        await_true(lambda: stamped_so_far(run) == 9, "the launches to reach the trace")
        os.kill(pid, signal.SIGKILL)
        run.wait(137)


def test_an_exit_saves_what_is_over_and_waits_for_nothing_else(tmp_path):
    run = record(tmp_path, f"{OPEN} launch=9 sleep=1 queue warm_up user_event launch=2", NVIDIA)
    assert stamped(run) >= 9 and run.timings["unfinished"] == 2


def test_launches_behind_a_failed_event_have_failed(tmp_path):
    steps = f"{OPEN} launch user_event launch=2 set_user_event=-5 launch finish"
    run = record(tmp_path, steps, NVIDIA)
    assert run.column(f"SELECT timing FROM commands WHERE id > {WARM_UP} ORDER BY id") == [
        "ok",
        "failed",
        "failed",
        "ok",
    ]


def test_a_log_outlives_launches_whose_wait_failed(tmp_path):
    """The driver aborts if a kernel stores to a log that is gone."""
    steps = f"""{OPEN} user_event launch=3 try_finish release_queue
        set_user_event=0 sleep=1 kernel counters"""
    assert record(tmp_path, steps, fake("nvidia=no_wait")).counters["stamped"] == 3


@unsanitized
def test_a_log_goes_once_launches_whose_wait_failed_are_over(tmp_path):
    steps = f"""{OPEN} user_event launch=3 try_finish set_user_event=0 release_events close
        await_alone counters"""
    assert record(tmp_path, steps, fake("nvidia=no_wait")).counters["objects_alive"] == 0


@pytest.mark.parametrize("paused", ["rounds=3 rounds=3 rounds=5", "rounds=5 clone_kernel=7"])
def test_arguments_that_were_set_in_a_pause_are_known_after_it(tmp_path, paused):
    steps = f"open {paused} rounds=5 await_file=go launch rounds=5 launch finish"
    with start(tmp_path, steps, NVIDIA, options=("-q", "--paused")) as run:
        run.await_pause()
        clprof("control", "start", run.trace)
        run.resume()
        run.wait(0)
        assert run.column("SELECT value FROM launch_arguments WHERE position = 1") == [5, 5]


def test_a_full_log_falls_back_to_events_and_is_used_again(tmp_path):
    steps = f"{OPEN} user_event launch=8296 set_user_event=0 finish launch=9000 finish"
    run = record(tmp_path, steps, NVIDIA)
    assert methods(run) == {"event": WARM_UP + 104, "kernel_clock": 8192 + 9000}
    assert_causal(run)
    assert set(run.column("SELECT duration_ns FROM commands")) == {1064}


def test_threads_share_a_copy_and_a_queue(tmp_path):
    work = "kernel rounds=7 launch=200 finish"
    steps = f"{OPEN} threads=4 [ {work} queue {work} release_queue ] counters"
    run = record(tmp_path, steps, NVIDIA)
    assert_faithful(run)
    assert run.timings == {"ok": WARM_UP + 1600} and stamped(run) == run.counters["stamped"] > 0
    assert run.counters["results"] == plain(tmp_path, steps, NVIDIA).counters["results"]


def test_each_device_has_its_own_copy_and_clock(tmp_path):
    steps = f"{OPEN} launch=2 finish device=0.1 {OPEN} launch=3 finish"
    run = record(tmp_path, steps, fake("nvidia devices=2 epoch_ns=9000000000 drift_ppm=80"))
    assert_causal(run)
    sql = "SELECT count(*) FROM commands WHERE timed_by = 'kernel_clock' GROUP BY queue_id"
    assert run.column(sql) == [2, 3]


@unsanitized
def test_a_forked_child_leaves_the_parents_log_alone(tmp_path):
    run = record(tmp_path, f"{OPEN} launch=5 fork [ launch=3 finish ] finish", NVIDIA)
    assert stamped(run) == 5 and "unfinished" not in run.timings
