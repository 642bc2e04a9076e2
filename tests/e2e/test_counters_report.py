"""How samples are put down to kernels, and what the report, the advice and the export make of it.

Sanitizers: asan
"""

import json
import random
import subprocess

import pytest
from support import perfetto
from support.build import SOURCE, TEST_BIN, clprof, query
from support.generate import TraceBuilder

US, MS = 1000, 1_000_000
INTERVAL_NS = 100 * US


class Gpu(TraceBuilder):
    """Launches say what they do while they run. On leaving, that is sampled as hardware would."""

    def __init__(self, folder, **meta):
        super().__init__(folder / "app.clprof", **meta)
        self.gpu = self.device()
        self.queues = [self.queue(self.gpu), self.queue(self.gpu)]
        self.work, self.metrics, self.sampled_until_ns = [], {}, None

    def launch(self, name, start_ns, duration_ns, queue=0, timing="ok", estimate=0.5, **does):
        self.unseen(start_ns, duration_ns, **{"units_active": 100} | does)
        shape_id = self.shape(name, self.gpu, occupancy=estimate, basis="exact")
        return self.command(
            self.queues[queue], "kernel", name, start_ns, duration_ns, timing, shape_id=shape_id
        )

    def unseen(self, start_ns, duration_ns, **does):
        self.work.append((start_ns, start_ns + duration_ns, does))

    def sample(self, name, time_ns, duration_ns, value):
        if name not in self.metrics:
            unit = "GB/s" if name.endswith(("read", "write", "traffic")) else "%"
            self.metrics[name] = self.add("metric", device_id=self.gpu, name=name, unit=unit)
        self.add(
            "sample",
            metric_id=self.metrics[name],
            time_ns=time_ns,
            duration_ns=duration_ns,
            value=value,
        )

    def __exit__(self, *details):
        bases = dict(
            achieved_occupancy="units_active",
            l2_hit_rate="l2_traffic",
            bank_conflicts="local_mem_load",
        )
        names = {name for _, _, does in self.work for name in does}
        end_ns = self.sampled_until_ns or max((end for _, end, _ in self.work), default=0)
        for time_ns in range(0, end_ns, INTERVAL_NS):
            shares = [
                (max(min(end, time_ns + INTERVAL_NS) - max(start, time_ns), 0) / INTERVAL_NS, does)
                for start, end, does in self.work
            ]
            for name in names:
                weights = [
                    s * does.get(bases[name], 0) if name in bases else s for s, does in shares
                ]
                total = sum(
                    w * does.get(name, 0) for w, (_, does) in zip(weights, shares, strict=True)
                )
                if name not in bases:
                    self.sample(name, time_ns, INTERVAL_NS, total)
                elif sum(weights):
                    self.sample(name, time_ns, INTERVAL_NS, total / sum(weights))
        super().__exit__(*details)

    def section(self, name="counters", *options):
        result = clprof("report", self.path, "--section", name, "--format", "json", *options)
        return json.loads(result.stdout)[name]

    def figures(self, *keys, options=()):
        return {
            row["kernel"]: [row[key] for key in keys] for row in self.section("counters", *options)
        }

    def text(self):
        return " ".join(clprof("report", self.path, "--section", "counters").stdout.split())


def test_long_kernels_get_their_own_figures_and_not_their_neighbours(tmp_path):
    with Gpu(tmp_path) as gpu:
        gpu.launch("a", 50 * US, MS, dram_read=900, achieved_occupancy=40)
        gpu.launch("b", 1050 * US, 500 * US, estimate=0.25, dram_read=10, achieved_occupancy=20)
    keys = (
        "attribution",
        "coverage",
        "dram_read_gb_per_s",
        "achieved_occupancy",
        "estimated_occupancy",
    )
    assert gpu.figures(*keys) == {
        "a": ["alone", 0.9, 900, 0.4, 0.5],
        "b": ["alone", 0.8, 10, 0.2, 0.25],
    }
    assert "~" not in gpu.text()


def test_a_short_kernel_by_itself_gets_an_estimate(tmp_path):
    with Gpu(tmp_path) as gpu:
        for i in range(30):
            gpu.launch("tiny", i * 70 * US, 7 * US, dram_read=500, achieved_occupancy=30)
    keys = "attribution", "interval_ns", "dram_read_gb_per_s", "achieved_occupancy", "units_active"
    assert gpu.figures(*keys) == {"tiny": ["short", INTERVAL_NS, 500, 0.3, 1]}
    assert "~30.0%" in gpu.text() and "too short for the interval" in gpu.text()


def test_short_kernels_that_take_turns_get_no_figures(tmp_path):
    with Gpu(tmp_path) as gpu:
        for i in range(40):
            gpu.launch("ab"[i % 2], i * 20 * US, 20 * US, dram_read=i % 2 * 500)
    assert gpu.figures("attribution", "dram_read_gb_per_s") == dict.fromkeys(
        "ab", ["too_short", None]
    )
    assert "cannot be told from the work before and after it. The interval was 100 us" in gpu.text()


@pytest.mark.parametrize("other", ["kernel", "fill", "copy"])
def test_a_kernel_beside_other_compute_work_gets_no_figures(tmp_path, other):
    with Gpu(tmp_path) as gpu:
        gpu.launch("a", 0, MS, dram_read=100)
        row = dict(direction="device_to_device", bytes=9) if other == "copy" else {}
        gpu.command(gpu.queues[1], "transfer" if row else other, "b", 0, 900 * US, **row)
    assert gpu.figures("attribution", "dram_read_gb_per_s")["a"] == ["overlapped", None]
    assert "Other work ran at the same time" in gpu.text()


def test_a_partial_overlap_is_left_out(tmp_path):
    with Gpu(tmp_path) as gpu:
        gpu.launch("a", 0, MS, dram_read=100)
        gpu.launch("b", 600 * US, MS, queue=1, dram_read=700)
    assert gpu.figures("coverage", "dram_read_gb_per_s") == {"a": [0.6, 100], "b": [0.6, 700]}


def test_transfers_are_named_but_markers_and_other_devices_do_not_count(tmp_path):
    with Gpu(tmp_path) as gpu:
        gpu.launch("a", 0, MS)
        gpu.command(gpu.queues[1], "transfer", "Write", 0, MS, bytes=9, direction="host_to_device")
        gpu.launch("b", MS, MS)
        gpu.command(gpu.queues[1], "sync", "Marker", MS, MS)
        gpu.command(gpu.queues[1], "map", "Map", MS, MS, bytes=9, moved_bytes=0)
        gpu.command(gpu.queue(gpu.device("Other")), "kernel", "elsewhere", MS, MS)
    assert gpu.figures("attribution") == {"a": ["with_transfers"], "b": ["alone"]}


def test_a_hit_rate_is_weighted_by_traffic_and_absent_without_any(tmp_path):
    with Gpu(tmp_path) as gpu:
        gpu.launch("mixed", 0, MS, l2_traffic=900, l2_hit_rate=100)
        gpu.launch("mixed", MS, MS, l2_traffic=100, l2_hit_rate=0)
        gpu.launch("none", 2 * MS, MS)
        gpu.launch("trickle", 3 * MS, MS)
        gpu.unseen(3 * MS, INTERVAL_NS, l2_traffic=2, l2_hit_rate=50)
    assert gpu.figures("l2_hit_rate") == {"mixed": [0.9], "none": [None], "trickle": [None]}


def test_a_kernel_after_the_last_sample_says_so(tmp_path):
    with Gpu(tmp_path) as gpu:
        gpu.launch("cut", 0, 2 * MS)
        gpu.launch("missed", 2 * MS, MS)
        gpu.sampled_until_ns = MS
    assert gpu.figures("attribution", "coverage") == {
        "cut": ["alone", 0.5],
        "missed": ["unsampled", 0],
    }


def test_untimed_launches_are_not_taken_for_idle_time(tmp_path):
    with Gpu(tmp_path, sample=4) as gpu:
        for i in range(40):
            gpu.launch("a", i * 20 * US, 20 * US, timing="skipped" if i % 4 else "ok")
    assert gpu.figures("attribution") == {"a": ["too_short"]}


@pytest.mark.parametrize("foreign_ns", [0, 3 * MS])
def test_another_programs_work_is_pointed_out(tmp_path, foreign_ns):
    with Gpu(tmp_path) as gpu:
        gpu.launch("a", 0, MS)
        gpu.unseen(MS, foreign_ns, units_active=100)
    assert ("did 75% of its work while no recorded command ran" in gpu.text()) == bool(foreign_ns)


def test_the_report_can_be_narrowed(tmp_path):
    with Gpu(tmp_path) as gpu:
        gpu.launch("a", 0, MS, dram_read=100)
        gpu.launch("a", 2 * MS, MS, dram_read=300)
        gpu.launch("b", 4 * MS, MS)
    assert gpu.figures("dram_read_gb_per_s", options=["--kernel=a"]) == {"a": [200]}
    assert gpu.figures("dram_read_gb_per_s", options=["--from=1.5ms", "--to=3.5ms"]) == {"a": [300]}


def test_the_pane_has_one_launchs_figures_and_its_kernels(tmp_path):
    def pane(command_id):
        command = [TEST_BIN / "counters_pane", gpu.path, str(command_id)]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return dict(line.split("=") for line in lines.splitlines())

    with Gpu(tmp_path) as gpu:
        long = gpu.launch("a", 0, MS, achieved_occupancy=20)
        gpu.launch("a", MS, MS, achieved_occupancy=40)
        brief = gpu.launch("a", 2010 * US, 10 * US)
        gpu.launch("a", 2030 * US, 10 * US)
    shown = pane(long)
    assert (shown["launch achieved_occupancy"], shown["launch estimated_occupancy"]) == (
        "20%",
        "50%",
    )
    assert shown["kernel achieved_occupancy"] == "30%"
    assert "too short" in pane(brief)["launch attribution"]
    assert "launch units_active" not in pane(brief)


@pytest.mark.parametrize(
    "does, rule, stake_ns",
    [
        (dict(local_mem_load=100, bank_conflicts=90), "bank-conflicts", 9 * MS),
        (dict(local_mem_load=20, bank_conflicts=90, units_active=25), "bank-conflicts", 7.2 * MS),
        (dict(local_mem_load=100, bank_conflicts=2), None, None),
        (dict(local_mem_load=40, bank_conflicts=90), None, None),
        (dict(dram_load=90, dram_read=900, dram_write=0), "memory-bound", 4.5 * MS),
        (dict(dram_load=50, dram_read=500, dram_write=0), None, None),
    ],
)
def test_advice_speaks_only_where_a_memory_sets_the_pace(tmp_path, does, rule, stake_ns):
    with Gpu(tmp_path) as gpu:
        gpu.launch("suspect", 0, 10 * MS, **does)
    found = [
        (row["rule"], row["stake_ns"]) for row in gpu.section("advice") if "suspect" in row["where"]
    ]
    assert found == ([(rule, stake_ns)] if rule else [])


def test_no_advice_comes_from_shared_samples(tmp_path):
    with Gpu(tmp_path) as gpu:
        gpu.launch("innocent", 0, 10 * MS, queue=1)
        gpu.launch("guilty", 0, 10 * MS, dram_load=95, local_mem_load=100, bank_conflicts=90)
    assert gpu.section("advice") == []


def test_nonsense_for_samples_harms_no_reader(tmp_path):
    choose = random.Random(1).choice
    numbers = [0, 1, -1, 70, 10**5, 2**59, 2**63 - 1, -(2**63), 1e308, float("inf"), "x"]
    with Gpu(tmp_path) as gpu:
        for name in "units_active", "achieved_occupancy", "dram_load", "unheard_of":
            for time_ns in [*numbers, *range(100, 10**6, 10**4)]:
                gpu.sample(name, time_ns, choose([*numbers[:5], None, "x"]), choose(numbers))
        for start_ns in range(0, 10**6, 50_000):
            gpu.command(gpu.queues[0], "kernel", "a", start_ns, choose([0, 1, 10**5, 2**58]))
    [row] = gpu.section()
    assert 0 <= row["coverage"] <= 1 and 0 <= (row["achieved_occupancy"] or 0) <= 1
    clprof("report", gpu.path)
    clprof("export", gpu.path)
    json.loads(gpu.path.with_suffix(".json").read_text())


@pytest.fixture
def h200(tmp_path):
    """Some launches of tests/counters/known.cl, with the samples that an H200 gave for them."""
    with Gpu(tmp_path) as gpu:
        for line in (SOURCE / "tests/data/h200-counters.tsv").read_text().splitlines()[1:]:
            kind, name, start_ns, duration_ns, value = line.split("\t")
            if kind == "launch":
                gpu.launch(name, int(start_ns), int(duration_ns), estimate=float(value))
            else:
                gpu.sample(name, int(start_ns), int(duration_ns), float(value))
        gpu.work = []
    return gpu


def test_recorded_samples_show_what_the_kernels_were_written_to_do(h200):
    rows = {row["kernel"]: row for row in h200.section()}
    stream = rows["stream_read"]
    assert stream["dram_read_gb_per_s"] == pytest.approx(2**34 / stream["total_ns"], rel=0.03)
    for kernel, key, value in [
        ("stream_read", "l2_hit_rate", 0),
        ("l2_resident", "l2_hit_rate", 1),
        ("stride_32", "bank_conflicts", 31 / 32),
        ("stride_33", "bank_conflicts", 0),
        ("low_occupancy", "achieved_occupancy", 10 / 64),
    ]:
        assert rows[kernel][key] == pytest.approx(value, abs=0.01)
    assert (rows["stride_32"]["l2_hit_rate"], rows["brief"]["attribution"]) == (None, "short")


def test_recorded_samples_become_tracks_under_their_device(h200):
    clprof("export", h200.path)
    tracks = perfetto.load(h200.path.with_suffix(".json")).counters
    points = tracks["Test GPU", "Local memory bank conflicts (%, measured)"]
    assert max(value for _, value in points) == pytest.approx(100 * 31 / 32, abs=0.1)
    [(start_ns, end_ns)] = query(
        h200.path, "SELECT start_ns, end_ns FROM commands WHERE name = 'stride_32'"
    )
    conflicting = [time_ns for time_ns, value in points if value > 0]
    assert (min(conflicting), max(conflicting)) == pytest.approx((start_ns, end_ns), abs=200 * US)
    # A hit rate does not linger where there was no traffic.
    hits = tracks["Test GPU", "L2 hit rate (%, measured)"]
    assert max(value for _, value in hits) > 99 and hits[-1][1] == 0 and hits[-1][0] < start_ns
