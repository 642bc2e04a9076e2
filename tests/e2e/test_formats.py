"""A trace of each released format opens, whole, in every command. Sanitizers: asan"""

import json

import pytest
from support.build import clprof, query
from support.formats import CALLS, KERNEL_NS, LAUNCHES, released_trace


@pytest.fixture
def trace(tmp_path):
    return released_trace(tmp_path)


def kernels(trace):
    rows = json.loads(clprof("report", trace, "--format", "json").stdout)["kernels"]
    return [(row["kernel"], row["count"], row["total_ns"]) for row in rows]


def test_the_views_hold_it(trace):
    assert query(trace, "PRAGMA user_version") == [(1,)]
    assert query(
        trace, "SELECT count(*), sum(duration_ns) FROM launches JOIN commands ON id = command_id"
    ) == [(LAUNCHES, KERNEL_NS)]


def test_report(trace):
    assert kernels(trace) == [("diffuse", LAUNCHES, KERNEL_NS)]
    assert "diffuse" in clprof("report", trace, "--from", "1ns").stdout


def test_log(trace):
    lines = [line for line in clprof("log", trace).stdout.splitlines() if ") = " in line]
    assert len(lines) == CALLS
    assert sum("[512, 512], [2, 2]" in line for line in lines) == LAUNCHES


def test_export(trace):
    events = json.loads(clprof("export", trace, "-o", "-").stdout)["traceEvents"]
    categories = [event.get("cat") for event in events]
    assert (categories.count("call"), categories.count("kernel")) == (CALLS, LAUNCHES)


def test_diff(trace):
    assert "diffuse" in clprof("diff", trace, trace, "--fail-above", "1").stdout


def test_merge(trace, tmp_path):
    clprof("merge", "-o", tmp_path / "merged.clprof", trace)
    assert kernels(tmp_path / "merged.clprof") == kernels(trace)


def test_recover_leaves_it_as_it_is(trace):
    before = trace.read_bytes()
    assert "nothing to recover" in clprof("recover", trace).stderr
    assert trace.read_bytes() == before
