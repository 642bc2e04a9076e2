"""The lines of clprof log, for generated traces. Sanitizers: asan"""

import random
import re
import signal
import subprocess

import pytest
from support.build import CLPROF, clprof
from support.generate import HOSTILE_NAMES, TraceBuilder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "app.clprof"


def test_callbacks_polls_and_a_call_that_never_returned(path):
    with TraceBuilder(path, signal=9, exit_status=137) as trace:
        trace.call("clFlush", 1500, 200, depth=1, result=-36)
        trace.call("clFinish", 1500, 2_000_000)
        trace.call("clGetEventInfo", 3_000_000, 45_000, count=1234)
        trace.call("clWaitForEvents", 12_000_000_007, None)
    assert clprof("log", path).stdout.splitlines() == [
        "0.000001500 clFinish() = CL_SUCCESS <2.00 ms>",
        "0.000001500 | clFlush() = CL_INVALID_COMMAND_QUEUE <200 ns>",
        "0.003000000 clGetEventInfo() = CL_SUCCESS <1,234 calls in 45.0 us>",
        "12.000000007 clWaitForEvents() = ? <never returned>",
        "+++ killed by signal 9 (Killed) +++",
    ]


def test_several_processes_and_threads_are_told_apart(path):
    with TraceBuilder(path, exit_status=3, lost_records=1200) as trace:
        child = trace.add("process", pid=4100, command="./child 'a b'")
        worker = trace.add("thread", process_id=child, tid=4101, name="worker")
        trace.call("clFlush", 20, 1, thread_id=worker)
        trace.call("clFinish", 10, 100)
    result = clprof("log", path)
    assert result.stdout.splitlines() == [
        "--- process 4000: ./app ---",
        "0.000000010 [4000] clFinish() = CL_SUCCESS <100 ns>",
        "--- process 4100: ./child 'a b' ---",
        "--- thread 4101: worker ---",
        "0.000000020 [4100/4101] clFlush() = CL_SUCCESS <1 ns>",
        "+++ exited with 3 +++",
    ]
    assert "1,200 records were lost" in result.stderr


def test_names_send_no_control_codes(path):
    with TraceBuilder(path, stop_reason=HOSTILE_NAMES[4]) as trace:
        for name in HOSTILE_NAMES:
            process = trace.add("process", pid=1, rank=0, host=name, command=name)
            thread = trace.add("thread", process_id=process, tid=2, name=name)
            trace.call(name, 0, 0, thread_id=thread)
    lines = clprof("log", path).stdout.split("\n")[:-1]
    assert len(lines) == 3 * len(HOSTILE_NAMES) + 1
    assert all(line.isprintable() for line in lines)


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    """Calls stored out of order, and many that start together. Each has its own result."""
    choose = random.Random(5)
    starts = [i // 3 if choose.randrange(999) else choose.randrange(i + 1) for i in range(70_000)]
    with TraceBuilder(tmp_path_factory.mktemp("trace") / "app.clprof") as trace:
        trace.database.executemany(
            "INSERT INTO call (thread_id, name_id, start_ns, duration_ns, result, waits) "
            f"VALUES (1, {trace.name('f')}, ?, 0, ?, 0)",
            [(start_ns, i + 1) for i, start_ns in enumerate(starts)],
        )
    return trace.path, starts


def test_every_call_comes_once_in_order_of_its_start(long_trace):
    path, starts = long_trace
    rows = re.findall(r"0\.(\d+) f\(\) = (\d+)", clprof("log", path).stdout)
    expected = sorted((start_ns, i + 1) for i, start_ns in enumerate(starts))
    assert [tuple(map(int, row)) for row in rows] == expected


def test_a_closed_pipe_ends_it_quietly_even_with_the_signal_ignored(long_trace):
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, restore_signals=False)
    with subprocess.Popen([CLPROF, "log", long_trace[0]], **pipes) as process:
        assert process.stdout.readline().startswith(b"0.000000000 f()")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_a_full_disk_is_an_error(long_trace):
    with open("/dev/full", "w") as full:
        result = subprocess.run([CLPROF, "log", long_trace[0]], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"No space left" in result.stderr
