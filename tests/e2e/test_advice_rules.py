"""Each rule of advice speaks for its mistake and for nothing else. Sanitizers: asan"""

import random
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from functools import partial

import pytest
from support.build import SOURCE, clprof, query
from support.simulate import KIB, MIB, MS, US, section, simulate


def excess_sync(p, fixed, kernel_ns=10 * US):
    for _ in range(500):
        p.launch(kernel_ns, line=10)
        if not fixed:
            p.finish(line=11)


def blocking_read(p, fixed):
    for i in range(90):
        p.launch(50 * US)
        p.launch(50 * US, "norm")
        if not fixed or i % 30 == 29:
            p.copy(4, "ReadBuffer", blocks=True, line=11)
            p.work(15 * US)


def tiny_launches(p, fixed):
    for _ in range(20 if fixed else 2000):
        p.launch(100 * US if fixed else US, line=11)


def kernel_per_launch(p, fixed):
    for _ in range(150):
        if not fixed:
            p.call("clCreateKernel", 60 * US, line=11)
        p.launch(40 * US)


def empty_device(p, fixed):
    small = dict(size=64 * 256, launch_occupancy=0.1, groups_per_unit=16)
    for _ in range(10):
        for kernel in "klm":
            p.launch(200 * US, kernel, line=11, **({} if fixed else small))


def small_transfers(p, fixed):
    for size in [500 * 256] if fixed else [256] * 500:
        p.copy(size, blocks=True, line=11)


def pageable_transfer(p, fixed, size=16 * MIB, count=10):
    for _ in range(count):
        p.copy(size, memory="pinned" if fixed else "pageable", line=11)


def needless_copy(p, fixed, name="WriteBuffer"):
    for _ in range(10):
        if not fixed:
            p.copy(16 * MIB, name, line=11)
        p.launch(MS)


def no_overlap(p, fixed):
    for i in range(20):
        p.copy(16_000_000, queue=i % 2 * fixed, line=11)
        p.launch(2 * MS, queue=i % 2 * fixed)


def device_idle(p, fixed, work=lambda p: p.work(2 * MS)):
    for _ in range(20):
        p.launch(2 * MS, line=11)
        if not fixed:
            p.finish()
        work(p)


def launches(slow, duration_ns=MS):
    def program(p, fixed):
        for _ in range(20):
            p.launch(duration_ns, line=11, **({} if fixed else slow))

    return program


def repeated_build(p, fixed):
    for i in range(5):
        if i == 0 or not fixed:
            p.build("kernel void k() {}", 30 * MS, line=11)
        p.launch(MS)
        p.finish()


def repeated_alloc(p, fixed, flags=0):
    for i in range(50):
        if i == 0 or not fixed:
            buffers = [p.allocate(MIB + i, 100 * US, 11, flags) for _ in range(2)]
        p.launch(MS)
        p.finish()
        for buffer in buffers if i == 49 or not fixed else []:
            p.release(buffer, 50 * US)


def leak(p, fixed):
    p.launch(MS)
    buffers = [p.allocate(MIB, line=11) for _ in range(20)]
    for buffer in buffers if fixed else []:
        p.release(buffer)


def failed_call(p, fixed):
    p.call("clSetKernelArg", US, line=11, result=0 if fixed else -49)


# The stakes follow from the costs in support/simulate.py.
RULES = {
    "excess-sync": (excess_sync, 500 * 10 * US, "waited 499 times"),
    "blocking-read": (blocking_read, 89 * 26 * US, "waited 89 times for a read of 4 B"),
    "tiny-launches": (tiny_launches, 2000 * 2 * US, "100% of the 2,000 launches"),
    "kernel-per-launch": (kernel_per_launch, 150 * 60 * US, "150 kernel objects"),
    "empty-device": (empty_device, 6 * MS * 0.8, "30 launches with so few"),
    "small-transfers": (small_transfers, 500 * 11 * US, "500 writes of 256 B"),
    "pageable-transfer": (pageable_transfer, 160 * MIB / 8, "at 4.0 GB/s"),
    "needless-copy": (needless_copy, 160 * MIB / 16, "10 writes of 16.0 MiB"),
    "no-overlap": (no_overlap, 19 * MS, "took turns 19 times"),
    "device-idle": (device_idle, 19 * 2 * MS, "100% outside OpenCL"),
    "group-size": (launches(dict(local=8)), 15 * MS, "24 of 32 lanes"),
    "small-grid": (launches(dict(size=1024)), 18 * MS, "only 4 groups for the device's 40"),
    "low-occupancy": (launches(dict(occupancy=0.125, limiter="local_memory")), 15 * MS, "12.5%"),
    "register-spill": (launches(dict(spill_bytes=512, registers=128)), 10 * MS, "512 B"),
    "repeated-build": (repeated_build, 120 * MS, "4 builds"),
    "repeated-alloc": (repeated_alloc, 98 * 150 * US, "98 objects"),
    "leak": (leak, None, "20 objects from this call, 20.0 MiB"),
    "failed-call": (failed_call, None, "CL_INVALID_ARG_INDEX"),
}


def advise(folder, program, device="discrete", fixed=False, **meta):
    return section(simulate(folder, lambda p: program(p, fixed), device, **meta), "advice")


def rules_of(rows):
    return [row["rule"] for row in rows]


def device_for(rule):
    return "integrated" if rule == "needless-copy" else "discrete"


@pytest.mark.parametrize("rule", RULES)
def test_a_mistake_gets_its_advice_alone_and_its_twin_gets_none(tmp_path, rule):
    program, stake_ns, evidence = RULES[rule]
    [row] = advise(tmp_path, program, device_for(rule))
    assert row["rule"] == rule
    assert row["stake_ns"] == (stake_ns and pytest.approx(stake_ns, rel=0.06))
    assert evidence in row["evidence"] and row["change"] and row["action"]
    assert (row["function"], row["file"], row["line"]) == ("solve", "/s/app.c", 11)
    assert "solve (app.c:11)" in row["where"]
    [(name,)] = query(tmp_path / "0.clprof", "SELECT name FROM calls WHERE id = ?", row["call_id"])
    assert row["name"] in (name, "k")
    assert 0 < row["from_ns"] <= row["to_ns"]
    assert advise(tmp_path, program, device_for(rule), fixed=True) == []


@pytest.mark.parametrize("own_ns", [20 * US, 45 * US])
def test_clprofs_own_cost_does_not_hide_advice(tmp_path, own_ns):
    def program(p, _):
        for _ in range(2000):
            p.launch(US, line=11)
            p.trace.add("stall", thread_id=1, start_ns=p.now_ns, duration_ns=own_ns)
            p.work(own_ns)

    cost_ns = 2000 * own_ns
    rows = advise(tmp_path, program, overhead_ns=cost_ns, stall_ns=cost_ns)
    assert rules_of(rows) == ["tiny-launches"]


def test_clprofs_cost_before_the_first_command_adds_no_advice(tmp_path):
    def program(p, _):
        p.call("clGetPlatformIDs", US)
        p.work(300 * MS)
        small_transfers(p, fixed=False)
        for i in range(3):
            p.launch((50 + 30 * i) * MS, f"k{i}")

    assert advise(tmp_path, program, overhead_ns=250 * MS, startup_overhead_ns=250 * MS) == []


def test_the_manual_has_every_rule():
    listed = re.findall(
        r'"([a-z-]+)"', (SOURCE / "collector/analysis/advice/rules.def").read_text()
    )
    manual = (SOURCE / "docs/advice.md").read_text()
    assert set(RULES) <= set(listed)
    assert [rule for rule in listed if f"`{rule}`" not in manual] == []


@pytest.mark.parametrize("rule", [rule for rule in RULES if RULES[rule][1]])
def test_a_rule_is_silent_beside_much_other_work(tmp_path, rule):
    def program(p, fixed):
        RULES[rule][0](p, fixed)
        p.launch(5000 * MS, "main")

    assert advise(tmp_path, program, device_for(rule)) == []


@pytest.mark.parametrize(
    ("rule", "device"),
    [
        ("needless-copy", "discrete"),
        *((r, d) for r in ("pageable-transfer", "no-overlap") for d in ("integrated", "cpu")),
        ("register-spill", "cpu"),
    ],
)
def test_a_rule_is_silent_on_another_kind_of_device(tmp_path, rule, device):
    assert rule not in rules_of(advise(tmp_path, RULES[rule][0], device))


def small_grid_behind_the_hosts_work(p, _):
    for _ in range(20):
        p.launch(MS, size=1024)
        p.work(1200 * US)


def reads_after_long_kernels(p, _):
    for _ in range(200):
        p.launch(MS)
        p.copy(4, "ReadBuffer", blocks=True)


def needs_each_result(p, _):
    for _ in range(500):
        p.launch(10 * US)
        p.copy(128 * KIB, "ReadBuffer")
        p.finish()


def builds_variants(p, _):
    for i in range(5):
        p.build("same", 30 * MS, options=f"-DN={i}")
        p.build(f"other {i}", 30 * MS)


def keeps_its_working_set(p, _):
    for _ in range(100):
        p.allocate(MIB)
    p.launch(MS)


def loads_its_input(p, _):
    p.launch(MS)
    p.work(50 * MS)
    p.launch(20 * MS)


def asks_what_there_is(p, _):
    p.call("clGetDeviceIDs", US, result=-1)
    p.call("clGetDeviceInfo", US, result=-30)


def waits_for_the_driver(p, _):
    for _ in range(5):
        p.free_ns["kernel"] = p.now_ns + 200 * MS
        p.launch(MS)
        p.finish()


def copies_then_computes(p, _):
    for _ in range(20):
        p.copy(16 * MIB)
    for _ in range(20):
        p.launch(MS)


def fills_the_device_from_two_queues(p, _):
    for i in range(40):
        p.free_ns["kernel"] = 0
        p.launch(MS, size=16 * 256, queue=i % 2)


LOOKALIKES = {
    "long launches": (partial(excess_sync, kernel_ns=MS), "discrete"),
    "one pageable copy": (partial(pageable_transfer, size=1024 * MIB, count=1), "discrete"),
    "images": (partial(needless_copy, name="WriteImage"), "integrated"),
    "wrapped host memory": (partial(repeated_alloc, flags=1 << 3), "discrete"),
    "nearly full waves": (launches(dict(local=250)), "discrete"),
    "odd groups on a CPU": (launches(dict(local=3)), "cpu"),
    "launches at their floor": (launches(dict(size=8, local=8), 8 * US), "discrete"),
    "many registers": (launches(dict(occupancy=0.25, limiter="registers")), "discrete"),
    "groups that all fit": (
        launches(dict(size=80 * 256, occupancy=0.125, groups_per_unit=2, limiter="local_memory")),
        "discrete",
    ),
} | {
    program.__name__: (program, "discrete")
    for program in (
        small_grid_behind_the_hosts_work,
        reads_after_long_kernels,
        needs_each_result,
        builds_variants,
        keeps_its_working_set,
        loads_its_input,
        asks_what_there_is,
        waits_for_the_driver,
        copies_then_computes,
        fills_the_device_from_two_queues,
    )
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_what_only_looks_like_a_mistake_gets_no_advice(tmp_path, name):
    assert advise(tmp_path, *LOOKALIKES[name]) == []


@pytest.mark.parametrize(
    "meta", [dict(signal=9), dict(stop_reason="duration"), dict(lost_records=1)]
)
def test_a_run_that_was_not_seen_to_its_end_has_no_leak(tmp_path, meta):
    assert advise(tmp_path, leak, **meta) == []


@pytest.mark.parametrize("is_bound_by_copies", [True, False])
def test_a_small_gain_from_pinning_is_told_if_transfers_bound_the_program(
    tmp_path, is_bound_by_copies
):
    def program(p, _):
        for _ in range(10):
            p.copy(16 * MIB, memory="pageable", blocks=True)
            if is_bound_by_copies:
                p.copy(800 * MIB, memory="pinned", blocks=True)
            else:
                p.launch(50 * MS)
                p.finish()

    assert ("pageable-transfer" in rules_of(advise(tmp_path, program))) == is_bound_by_copies


def test_idle_time_names_the_calls_that_filled_it_however_short(tmp_path):
    def work(p):
        for _ in range(750):
            p.call("clGetDeviceInfo", 2 * US)
        p.work(500 * US)

    [row] = advise(tmp_path, partial(device_idle, work=work))
    assert re.search(r"2\d% outside OpenCL, 7\d% in clGetDeviceInfo", row["evidence"])
    assert row["to_ns"] - row["from_ns"] == pytest.approx(2 * MS, rel=0.01)


@pytest.mark.parametrize(
    ("kernel_ms", "asleep", "stake_ms"), [(20, False, 29 * 3), (20, True, None), (80, False, None)]
)
def test_functions_that_hold_up_a_busy_device_are_named(tmp_path, kernel_ms, asleep, stake_ms):
    def program(p, _):
        file = p.trace.add("path", text="/s/app.c")
        stacks = {}
        for name, length_ms in ("prepare", 2), ("check", 1):
            routine = p.trace.add("routine", name=name, file_id=file, origin=1)
            stacks[p.trace.add("stack", routine_id=routine, line=7, is_inlined=0)] = length_ms * MS
        for step in range(30):
            for stack, length_ns in stacks.items() if step else ():
                times = dict(
                    time_ns=p.now_ns + (0 if asleep else length_ns - US), weight_ns=length_ns
                )
                p.trace.add("cpu_sample", thread_id=1, stack_id=stack, state=int(asleep), **times)
                p.work(length_ns)
            p.launch(kernel_ms * MS)
            p.finish()

    rows = advise(tmp_path, program)
    assert [row["stake_ns"] for row in rows] == pytest.approx(
        [stake_ms * MS] if stake_ms else [], rel=0.05
    )
    for row in rows:
        assert re.search(r"in prepare \(app.c:7\). Another 2\d.* in check ", row["evidence"])


def test_a_parent_is_not_blamed_for_the_time_of_its_children(tmp_path):
    def program(p, fixed):
        p.trace.add("notice", topic="child_kernels", text="The program has a device-side queue.")
        RULES["small-grid"][0](p, fixed)

    assert advise(tmp_path, program) == []


def test_pinned_copies_of_the_same_run_set_the_stake(tmp_path):
    def program(p, _):
        pageable_transfer(p, False)
        pageable_transfer(p, True)

    [row] = advise(tmp_path, program)
    assert row["stake_ns"] == pytest.approx(160 * MIB * (1 / 4 - 1 / 16), rel=0.01)
    assert "16.0 GB/s in this run" in row["evidence"]


def test_each_blocking_read_of_a_loop_is_named_with_the_host_work_that_it_keeps_apart(tmp_path):
    def program(p, _):
        for _ in range(50):
            for line, work_ns in ((11, 300 * US), (12, 100 * US)):
                p.launch(MS)
                p.copy(4, "ReadBuffer", blocks=True, line=line)
                p.work(work_ns)

    rows = [row for row in advise(tmp_path, program) if row["rule"] == "blocking-read"]
    assert {row["line"]: row["stake_ns"] for row in rows} == pytest.approx(
        {11: 50 * 311 * US, 12: 50 * 111 * US}, rel=0.01
    )


def test_a_kernels_stake_covers_its_launches_however_they_were_timed(tmp_path):
    def program(p, _):
        for i in range(200):
            p.launch(110 * US, local=8, timed_by="event" if i < 175 else "kernel_clock")

    [row] = advise(tmp_path, program)
    assert (row["rule"], row["stake_ns"]) == ("group-size", 200 * 100 * US * 24 / 32)


@pytest.mark.parametrize("compiling_ns, waits_matter", [(20 * MS, True), (2000 * MS, False)])
def test_waits_that_were_for_the_compiler_are_not_too_many(tmp_path, compiling_ns, waits_matter):
    def program(p):
        excess_sync(p, False)
        p.call("clGetProgramInfo", compiling_ns)
        excess_sync(p, False)

    path = simulate(tmp_path, program)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(
            "INSERT INTO late_compile (call_id, thread_id, start_ns, duration_ns) "
            "SELECT id, 1, start_ns, duration_ns FROM call WHERE duration_ns = ?",
            [compiling_ns],
        )
    assert ("excess-sync" in rules_of(section(path, "advice"))) == waits_matter


def test_the_site_is_the_most_frequent_one(tmp_path):
    def program(p, _):
        for i in range(3000):
            p.launch(10 * US)
            p.finish(line=20 if i % 8 == 0 else 11)

    assert [row["line"] for row in advise(tmp_path, program)] == [11]


def everything(p, _):
    for program in (failed_call, leak, excess_sync, pageable_transfer, RULES["group-size"][0]):
        program(p, False)
    for _ in range(2):
        p.build("source", 9 * MS)


def test_rows_are_ranked_by_the_time_at_stake(tmp_path):
    assert rules_of(advise(tmp_path, everything)) == [
        *("pageable-transfer", "group-size", "repeated-build", "excess-sync"),
        *("failed-call", "leak"),
    ]


def test_a_sampled_trace_gets_no_advice_on_idle_time(tmp_path):
    for rule in ("excess-sync", "no-overlap", "device-idle"):
        assert advise(tmp_path, RULES[rule][0], sample=4) == []
    assert advise(tmp_path, reads_after_long_kernels, sample=4) == []
    [row] = advise(tmp_path, RULES["group-size"][0], sample=4)
    assert row["stake_ns"] == pytest.approx(15 * MS, rel=0.02) and "about" in row["evidence"]
    assert "not checked" in clprof("report", tmp_path / "0.clprof", "--section", "advice").stdout


def test_a_calls_only_trace_gets_no_advice_that_needs_device_times(tmp_path):
    rows = advise(tmp_path, everything, calls_only=1)
    assert rules_of(rows) == ["repeated-build", "failed-call", "leak"]


def test_a_stretch_of_the_run_gets_its_own_advice(tmp_path):
    def program(p):
        pageable_transfer(p, False)
        p.finish()
        p.now_ns = 100 * MS
        excess_sync(p, False)

    path = simulate(tmp_path, program)
    assert rules_of(section(path, "advice", "--from", "100ms")) == ["excess-sync"]
    assert rules_of(section(path, "advice", "--to", "50ms")) == ["pageable-transfer"]


def test_processes_that_build_side_by_side_are_not_added_up(tmp_path):
    def program(p, _):
        repeated_build(p, False)
        p.trace.database.execute("UPDATE program SET process_id = 2 WHERE id > 3")

    [row] = advise(tmp_path, program)
    assert row["stake_ns"] == 2 * 30 * MS


def test_any_value_in_any_column_gives_advice_and_a_diff_or_an_error(tmp_path):
    def program(p):
        for rule, (mistake, _, _) in RULES.items():
            with p.range(rule):
                mistake(p, False)

    source, path, dice = simulate(tmp_path, program), tmp_path / "damaged", random.Random(1)
    values = [None, 0, -1, 1, 2**60, -(2**60), 2**63 - 1, -(2**63), 1e300, "text", b"\xff"]
    tables = "call command named_range memory build program shape shape_occupancy site".split()
    for table in tables * 4:
        shutil.copy(source, path)
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            for column in dice.sample(columns[1:], 3):
                with suppress(sqlite3.IntegrityError):
                    sql = f"UPDATE {table} SET {column} = ? WHERE rowid % ? = 0"
                    database.execute(sql, (dice.choice(values), dice.randint(1, 3)))
        for command in (["report", path], ["diff", source, path]):
            result = clprof(*command, status=None)
            assert result.returncode == 0 or result.stderr.startswith("clprof: "), result.stderr
            assert result.returncode in (0, 1) and "runtime error" not in result.stderr
