"""clprof says first when its own cost bends the figures. The fake driver gets NVIDIA's prices."""

import json

import pytest
from support.build import clprof
from support.drivers import fake
from support.recording import record

EVENT_NS = 8700  # on an NVIDIA GPU
LAUNCHES = "open repeat=200 [ launch=100 finish ]"


def notices(run):
    report = json.loads(clprof("report", run.trace, "--format", "json").stdout)
    return [(row["topic"], row["text"]) for row in report["notices"]]


def words(text):
    return " ".join(text.split())


def test_a_large_cost_opens_the_summary_and_the_report(tmp_path):
    run = record(tmp_path, LAUNCHES, fake("nvidia"), options=["--timing=events"])
    topic, text = notices(run)[0]
    assert topic == "overhead" and "--timing auto" in text
    assert run.meta["overhead_ns"] > 20_000 * EVENT_NS
    for output in (run.stderr, clprof("report", run.trace).stdout):
        assert output.strip().splitlines()[2].startswith("  Recording slowed the program")
        assert words(output).count(text) == 1


def test_events_that_must_stay_get_other_advice(tmp_path):
    run = record(tmp_path, LAUNCHES, fake("nvidia=variable"))
    assert "--sample" in dict(notices(run))["overhead"]
    assert run.stderr == ""


def test_prices_are_higher_on_a_host_that_launches_slowly(tmp_path):
    """The prices are for launches of 4.5 us. Each write needs an event."""
    steps = "open size=64 warm_up repeat=5000 [ launch=2 write write write write finish ]"
    run = record(tmp_path, steps, fake("nvidia launch_ns=8000"))
    assert run.meta["overhead_ns"] > 5000 * 4 * EVENT_NS * 8 / 4.5


@pytest.mark.parametrize(
    "steps", ["open launch=50 finish", "open launch=1500 finish sleep=1500 launch"]
)
def test_a_small_cost_is_not_mentioned(tmp_path, steps):
    run = record(tmp_path, steps, fake("nvidia"), options=["-q", "--timing=events"])
    assert "overhead" not in dict(notices(run))


@pytest.mark.parametrize("queue, is_ours", [("open", True), ("open=profiling", False)])
def test_gaps_that_rusticl_leaves_for_our_profiling_are_our_cost(tmp_path, queue, is_ours):
    """The fake device rests for 200 us before each command."""
    run = record(tmp_path, f"{queue} launch=2000 finish", fake("rusticl=26.1.0 rest_ns=200000"))
    assert ("rusticl waits" in dict(notices(run)).get("overhead", "")) == is_ours
    assert not is_ours or run.meta["overhead_ns"] > 1000 * 200_000
