"""The report by rank, and the imbalance between ranks. Sanitizers: asan"""

import json

import pytest
from support.build import clprof, query
from support.expected_report import ExpectedReport
from support.generate import TraceBuilder, random_trace
from support.job import as_rank, change, merge, small_rank


@pytest.fixture
def out(tmp_path):
    return tmp_path / "job.clprof"


def report(path, *options):
    return json.loads(clprof("report", path, "--format=json", *options).stdout)


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.mark.parametrize("stretch", [None, (1_000_000, 1_800_000)])
def test_a_ranks_row_equals_an_independent_computation_on_its_own_trace(tmp_path, out, stretch):
    inputs = [
        as_rank(random_trace(tmp_path / f"{rank}", rank, 1100), rank, start_ns=50_000 * rank)
        for rank in range(3)
    ]
    options = [f"--from={stretch[0]}ns", f"--to={stretch[1]}ns"] if stretch else []
    rows = report(merge(out, *inputs), *options)["ranks"]
    for rank, (row, path) in enumerate(zip(rows, inputs, strict=True)):
        own = ExpectedReport(path, *(ns - 50_000 * rank for ns in stretch or ()))
        parts = {part["activity"]: part for part in own.summary()}
        moved = [transfer for transfer in own.transfers() if not transfer["zero_copy"]]
        assert row["wall_ns"] == sum(part["time_ns"] for part in parts.values())
        assert row["busy_ns"] == parts["device_busy"]["time_ns"]
        assert row["waiting_ns"] == parts["host_waiting"]["with_overlap_ns"]
        assert row["building_ns"] == parts["building"]["with_overlap_ns"]
        assert row["kernel_ns"] == sum(kernel["total_ns"] or 0 for kernel in own.kernel_totals())
        assert row["transfer_ns"] == sum(transfer["total_ns"] or 0 for transfer in moved)
        assert row["moved_bytes"] == sum(transfer["bytes"] for transfer in moved)
        assert row["calls"] == sum(call["count"] for call in own.calls())
        assert row["commands"] == sum(queue["commands"] for queue in own.queues())


def test_imbalance_is_the_most_over_the_mean(tmp_path, out):
    times = [1000, 5000, 1000, 1000]
    merge(out, *(small_rank(tmp_path, rank, ns) for rank, ns in enumerate(times)))
    keys = ("measure", "kernel", "min_ns", "min_rank", "mean_ns", "max_rank", "excess_ns")
    assert pick(report(out)["imbalance"], *keys, "imbalance") == [
        ("device_busy", None, 1000, 0, 2000, 1, 3000, 1.5),
        ("kernels", None, 1000, 0, 2000, 1, 3000, 1.5),
        ("wall", None, 1_000_000, 0, 1_000_000, 0, 0, 0),
        ("kernel", "solve", 1000, 0, 2000, 1, 3000, 1.5),
    ]
    assert "150%" in clprof("report", out).stdout
    assert pick(report(out)["queues"], "rank") == [(0,), (1,), (2,), (3,)]


def test_a_rank_that_made_no_call_counts_as_idle(tmp_path, out):
    with TraceBuilder(tmp_path / "idle", end_ns=500, exit_status=9) as trace:
        trace.database.execute("DELETE FROM thread")
        trace.database.execute("DELETE FROM process")
    merge(out, small_rank(tmp_path, 0), as_rank(trace.path, 1, "far"))
    assert pick(report(out)["ranks"], "rank", "host", "exit_status", "wall_ns", "busy_ns") == [
        (0, "node", 0, 1_000_000, 1000),
        (1, "far", 9, 500, 0),
    ]
    assert pick(report(out)["imbalance"][-1:], "kernel", "min_ns", "imbalance") == [("solve", 0, 1)]


def test_sampled_ranks_are_estimated_from_their_own_launches(tmp_path, out):
    for rank, duration_ns in enumerate([100, 300]):
        with TraceBuilder(tmp_path / f"rank{rank}", sample=4, end_ns=100_000) as trace:
            device = trace.device()
            queue, shape = trace.queue(device), trace.shape("solve", device)
            for i in range(8):
                timing = "skipped" if i % 4 else "ok"
                # The slow first launch of each rank counts once, and stands for no other.
                launch_ns = duration_ns + (0 if i else 5000)
                trace.command(queue, "kernel", "solve", i * 9000, launch_ns, timing, shape_id=shape)
        as_rank(trace.path, rank)
    sections = report(merge(out, *tmp_path.glob("rank*")))
    assert pick(sections["ranks"], "kernel_ns", "busy_ns", "estimated") == [
        (5800, 5800, True),
        (7400, 7400, True),
    ]
    assert pick(sections["kernel_totals"], "total_ns") == [(5800 + 7400,)]


def test_untimed_ranks_have_no_device_time_rather_than_none_spent(tmp_path, out):
    inputs = [small_rank(tmp_path, rank, calls_only=1) for rank in range(2)]
    for path in inputs:
        change(path, "UPDATE command SET timing = 2, start_ns = NULL, duration_ns = NULL")
    sections = report(merge(out, *inputs))
    assert pick(sections["ranks"], "commands", "busy_ns", "kernel_ns") == [(1, None, None)] * 2
    assert pick(sections["imbalance"], "measure") == [("wall",)]


def test_devices_are_named_with_their_host(tmp_path, out):
    merge(out, small_rank(tmp_path, 0, host="a"), small_rank(tmp_path, 1, host="b"))
    assert pick(report(out)["devices"], "device") == [("Test GPU on a",), ("Test GPU on b",)]
    assert query(out, "SELECT host, name FROM devices") == [("a", "Test GPU"), ("b", "Test GPU")]


def test_a_trace_that_was_not_merged_has_no_ranks_to_compare(tmp_path):
    path = small_rank(tmp_path, 3)
    assert (report(path)["ranks"], report(path)["imbalance"]) == ([], [])
    assert "Rank" not in clprof("report", path).stdout
