"""On a real NVIDIA GPU, kernels of known behaviour move each metric as predicted."""

import json
import os
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from support.build import TEST_BIN, clprof, query

KNOWN = TEST_BIN / "counters_known"
ONLY_NVIDIA = {"OCL_ICD_FILENAMES": "libnvidia-opencl.so.1"}

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")


def parse(output):
    """By command: its median duration, and the GB/s that follow from what it must move."""
    durations, sizes = defaultdict(list), {}
    for name, size, start_ns, end_ns in map(str.split, output.splitlines()):
        durations[name].append(int(end_ns) - int(start_ns))
        sizes[name] = int(size)
    medians = {name: statistics.median(values) for name, values in durations.items()}
    return medians, {name: sizes[name] / medians[name] for name in sizes}


class Sampled:
    def __init__(self, folder, *options):
        self.trace = folder / "known.clprof"
        result = clprof("run", "-q", "-o", self.trace, *options, KNOWN, env=ONLY_NVIDIA)
        assert result.stderr == ""
        self.durations, self.gb_per_s = parse(result.stdout)
        self.report = json.loads(clprof("report", self.trace, "--format", "json").stdout)
        self.rows = {row["kernel"]: row for row in self.report["counters"]}

    def of(self, key, *kernels):
        return [self.rows[kernel][key] for kernel in kernels]

    def during(self, command, metric):
        [(mean,)] = query(
            self.trace,
            """SELECT avg(value) FROM counters s, commands c
               WHERE c.name LIKE ? AND s.name = ? AND s.time_ns < c.end_ns - 500000
                 AND s.time_ns + s.duration_ns > c.start_ns + 500000""",
            f"%{command}%",
            metric,
        )
        return mean


@pytest.fixture(scope="module")
def overview(tmp_path_factory):
    return Sampled(tmp_path_factory.mktemp("overview"), "--counters")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Sampled(tmp_path_factory.mktemp("cache"), "--counters=cache")


@pytest.fixture(params=["overview", "cache"])
def either(request):
    return request.getfixturevalue(request.param)


def near(value):
    return pytest.approx(value, rel=0.1)


def share(value):
    return pytest.approx(value, abs=0.05)


def test_achieved_occupancy_follows_the_estimate(overview):
    kernels = "high_occupancy", "low_occupancy"
    high, low = overview.of("achieved_occupancy", *kernels)
    assert high > 0.9 and low < 0.25
    assert [high, low] == share(overview.of("estimated_occupancy", *kernels))


def test_a_small_grid_leaves_units_idle(either):
    assert either.of("units_active", "few_groups", "high_occupancy") == share([0.25, 1])


def test_streams_go_through_dram_and_resident_data_does_not(either):
    read, write = either.gb_per_s["stream_read"], either.gb_per_s["stream_write"]
    kernels = "stream_read", "stream_write", "l2_resident"
    rate = pytest.approx([read, 0, 0], abs=read / 10)
    assert either.of("dram_read_gb_per_s", *kernels) == rate
    assert either.of("dram_write_gb_per_s", *kernels) == pytest.approx(
        [0, write, 0], abs=write / 10
    )
    *streaming, resident = either.of("dram_load", *kernels)
    assert min(streaming) > 0.7 and resident < 0.01


def test_l2_hits_for_resident_data_only(either):
    kernels = "stream_read", "stream_write", "l2_resident"
    assert either.of("l2_hit_rate", *kernels) == share([0, 0, 1])
    assert either.of("l2_traffic_gb_per_s", *kernels) == near([either.gb_per_s[k] for k in kernels])
    assert either.of("l2_hit_rate", "high_occupancy", "stride_32") == [None, None]


def test_l1_hits_for_data_that_fits_it_only(cache):
    kernels = "stream_read", "l2_resident", "l1_resident"
    assert cache.of("l1_hit_rate", *kernels) == share([0, 0, 1])
    assert cache.of("l1_traffic_gb_per_s", *kernels) == near([cache.gb_per_s[k] for k in kernels])
    assert cache.of("l1_hit_rate", "high_occupancy", "stride_32") == [None, None]


def test_bank_conflicts_follow_the_stride(overview):
    kernels = "stride_32", "stride_2", "stride_33"
    assert overview.of("bank_conflicts", *kernels) == pytest.approx([31 / 32, 1 / 2, 0], abs=0.01)
    assert overview.of("local_mem_load", "stride_32", "stream_read") == share([1, 0])
    assert overview.of("bank_conflicts", "stream_read", "l2_resident") == [None, None]


def test_pcie_traffic_has_the_rate_and_direction_of_each_transfer(either):
    for command, ours, other in ("read", "from", "to"), ("write", "to", "from"):
        rate = either.gb_per_s[command]
        assert rate * 0.95 < either.during(command + "Buffer", f"pcie_{ours}_device") < rate * 1.3
        assert either.during(command + "Buffer", f"pcie_{other}_device") < rate / 4


def test_a_kernel_shorter_than_the_interval_is_marked(overview):
    assert {row["attribution"] for name, row in overview.rows.items() if name != "brief"} == {
        "alone"
    }
    assert overview.rows["brief"]["attribution"] == "short"


def edge_errors_ns(trace):
    """How much later than `few_groups` the samples say that its work began and ended. It keeps a
    steady share of the units active, so a partly filled interval gives the moment."""
    [(start_ns, end_ns)] = query(
        trace, "SELECT min(start_ns), max(end_ns) FROM commands WHERE name = 'few_groups'"
    )
    samples = query(
        trace,
        """SELECT time_ns, duration_ns, value FROM counters
           WHERE name = 'units_active' AND value > 0 AND time_ns BETWEEN ? AND ? ORDER BY 1""",
        start_ns - 1_000_000,
        end_ns + 1_000_000,
    )
    steady = max(value for _, _, value in samples)
    (first_ns, first_length, first), (last_ns, last_length, last) = samples[0], samples[-1]
    began_ns = first_ns + first_length * (1 - first / steady)
    return began_ns - start_ns, last_ns + last_length * last / steady - end_ns


def test_samples_line_up_with_the_kernels(either):
    start_error_ns, end_error_ns = edge_errors_ns(either.trace)
    assert abs(end_error_ns) < 20_000
    # After a pause, the work begins a little later than the event's start.
    assert -20_000 < start_error_ns < 100_000


def test_kernels_take_no_longer(overview, tmp_path):
    """Some vary by 4% between plain runs, with where their memory lies, so one run cannot tell."""
    plain, sampled = [], []
    for _ in range(3):
        output = subprocess.check_output([KNOWN], env=os.environ | ONLY_NVIDIA, text=True)
        plain.append(parse(output)[0])
        sampled.append(Sampled(tmp_path, "--counters").durations)
    for kernel in overview.rows:
        usual_ns = statistics.median(run[kernel] for run in plain)
        assert min(run[kernel] for run in sampled) < usual_ns * 1.02, kernel


def test_the_advice_names_the_kernels_with_a_problem(overview):
    def kernels(rule):
        places = " ".join(row["where"] for row in overview.report["advice"] if row["rule"] == rule)
        return {kernel for kernel in overview.rows if kernel in places.replace(",", " ").split()}

    # What stride_2 has at stake is about the least that advice is given for.
    assert kernels("bank-conflicts") - {"stride_2"} == {"stride_32"}
    assert kernels("memory-bound") == {"stream_read", "stream_write"}
