"""CPU samples, held against what programs measure of themselves."""

import pytest
from support import perfetto
from support.build import CLPROF, SOURCE, clprof
from support.host import build_host_work, needs_perf, own_times, section
from support.pythons import PYTHONS, marked_lines, script
from support.recording import plain, record, unsanitized

pytestmark = unsanitized


def functions(run, *options):
    return {row["function"]: row for row in section(run, "host", *options)}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_host_work(tmp_path_factory.mktemp("host"))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, program):
    """The run is short, so it needs more samples than usual."""
    options = ["-q", "--cpu-samples", "499"]
    return record(tmp_path_factory.mktemp("mixed"), [program, "mixed"], options=options)


@needs_perf
def test_functions_get_the_processor_time_that_they_measure(mixed):
    found, own = functions(mixed), own_times(mixed)
    total_ns = own["heavy"] + own["light"]
    sampled_ns = found["heavy"]["running_ns"] + found["light"]["running_ns"]
    lost_ns = found.get("(unknown)", {}).get("self_ns", 0)  # on an overloaded machine
    assert sampled_ns == pytest.approx(total_ns, abs=0.25 * total_ns + lost_ns)
    share = found["heavy"]["running_ns"] / sampled_ns
    assert share == pytest.approx(own["heavy"] / total_ns, abs=0.05 + lost_ns / sampled_ns)
    assert (
        found["main"]["running_ns"] >= found["heavy"]["running_ns"] + found["light"]["running_ns"]
    )
    assert found["main"]["self_ns"] < total_ns / 20
    assert found["heavy"]["file"] == str(SOURCE / "tests/programs/host_work.c")


@needs_perf
def test_a_thread_that_blocks_very_often_gets_the_same_figures(tmp_path, program):
    """Its spins are so short that a fifth of their time lies outside what it measures."""
    run = record(tmp_path, [program, "restless"], options=["-q", "--cpu-samples", "499"])
    found, own = functions(run), own_times(run)
    sampled_ns = found["heavy"]["running_ns"] + found["light"]["running_ns"]
    assert 0.7 < sampled_ns / (own["heavy"] + own["light"]) < 2
    assert found["heavy"]["running_ns"] / sampled_ns == pytest.approx(0.75, abs=0.12)


def test_samples_inside_a_call_get_its_name(tmp_path, program):
    run = record(tmp_path, [program, "calls"], options=["-q", "--cpu-samples", "999"])
    found = functions(run)
    named = {name for name, row in found.items() if row["origin"] == "opencl"}
    names = "RetainCommandQueue ReleaseCommandQueue SetKernelArg EnqueueNDRangeKernel Finish"
    assert {f"cl{name}" for name in names.split()} <= named
    assert sum(row["function"] in named for row in section(run, "host")) == len(named)
    assert found["(clprof)"]["origin"] == "clprof" and found["(clprof)"]["own_ns"] > 0


@needs_perf
def test_sleeping_is_told_from_running(mixed):
    doze = functions(mixed)["doze"]
    assert doze["sleeping_ns"] == pytest.approx(own_times(mixed)["doze"], rel=0.3)
    assert doze["running_ns"] < doze["sleeping_ns"] / 5
    parts = {row["part"]: row["time_ns"] for row in section(mixed, "idle")}
    assert parts["asleep"] == pytest.approx(doze["sleeping_ns"], rel=0.2)


@needs_perf
def test_the_views_hold_what_the_section_adds_up(mixed):
    total_ns = """SELECT sum(weight_ns) FROM cpu_samples
                  WHERE id IN (SELECT sample_id FROM cpu_stacks WHERE function = 'heavy')"""
    assert mixed.scalar(total_ns) == functions(mixed)["heavy"]["running_ns"]
    callers = mixed.column(
        """SELECT DISTINCT b.function FROM cpu_stacks a JOIN cpu_stacks b USING (sample_id)
           WHERE a.function = 'heavy' AND b.depth = a.depth + 1"""
    )
    assert callers == ["mixed"]


@needs_perf
def test_nothing_on_a_stack_reaches_the_trace(mixed):
    assert mixed.scalar("SELECT count(*) FROM cpu_samples") > 0
    assert b"SECRETsecret" not in mixed.trace.read_bytes()


@needs_perf
def test_a_sample_takes_about_fifty_bytes(tmp_path, program):
    run = record(tmp_path, [program, "mixed"], options=["-q", "--cpu-samples", "5000"])
    size = run.scalar("SELECT sum(pgsize - unused) FROM dbstat WHERE name GLOB 'cpu_sample*'")
    assert size / run.scalar("SELECT count(*) FROM cpu_sample") < 55


@needs_perf
def test_work_while_the_device_idles_comes_first(tmp_path, program):
    run = record(tmp_path, [program, "overlap"])
    found = functions(run)
    assert next(iter(found)) == "light"
    assert found["heavy"]["device_idle_ns"] < 0.9 * found["heavy"]["own_ns"]
    assert found["light"]["device_idle_ns"] > 0.9 * found["light"]["own_ns"]
    [advice] = [row for row in section(run, "advice") if row["rule"] == "device-idle"]
    assert "in light (host_work.c:" in advice["evidence"]
    assert "the range 'prepare'" in advice["evidence"]
    assert "heavy" not in functions(run, "--range", "prepare")


@needs_perf
def test_threads_and_children_that_use_opencl_are_sampled(tmp_path, program):
    run = record(tmp_path, [program, "family"])
    places = """SELECT DISTINCT process_id, tid FROM cpu_samples JOIN cpu_stacks ON sample_id = id
                WHERE function = ?"""
    busy = run.query(places, "heavy")
    assert len(busy) == 3 and len({process for process, _ in busy}) == 2
    assert run.query(places, "light") == []  # That thread makes no call.


def test_a_rate_of_zero_takes_none(tmp_path, program):
    run = record(tmp_path, [program, "mixed"], options=["-q", "--cpu-samples", "0"])
    assert run.scalar("SELECT count(*) FROM cpu_sample") == 0
    assert "no CPU samples" in clprof("report", run.trace, "--section", "host").stdout


@pytest.mark.parametrize("rate", ["-1", "10001", "fast"])
def test_a_bad_rate_is_refused(rate):
    assert "--cpu-samples" in clprof("run", "--cpu-samples", rate, "true", status=125).stderr


def test_forbidden_samples_are_explained_only_where_they_would_help(tmp_path, program):
    def notices(mode):
        inner = [CLPROF, "run", "-qo", "t.clprof", program, mode]
        run = plain(tmp_path, [program, "forbid", *inner])
        assert run.scalar("SELECT count(*) FROM cpu_samples") == 0
        assert run.scalar("SELECT count(*) FROM commands") > 0
        return {row["topic"]: row["text"] for row in section(run, "notices")}

    assert "kernel.perf_event_paranoid" in notices("mixed")["no_cpu_samples"]
    assert "no_cpu_samples" not in notices("launch")


SCRIPT = """
import time
def spin():
    end = time.thread_time() + 0.02
    while time.thread_time() < end: sum(i for i in (1, 2, 3))  # spin
def nap():
    time.sleep(0.02)  # nap
for _ in range(10):
    binding.finish(); spin(); nap()
"""


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("is_forbidden", [False, True], ids=["as it is", "without perf"])
def test_python_functions_are_named(tmp_path, program, python, is_forbidden):
    command = [CLPROF, "run", "-qo", "t.clprof", python, script(tmp_path, SCRIPT)]
    found = functions(plain(tmp_path, [program, "forbid"] * is_forbidden + command))
    assert {(name, found[name]["line"]) for name in ("spin", "nap")} == marked_lines(SCRIPT)
    # On a busy machine, the last of each spin's five samples can go to the nap.
    assert found["spin"]["running_ns"] > 2 * found["nap"]["running_ns"]
    assert found["nap"]["sleeping_ns"] > 5 * found["spin"]["sleeping_ns"]


@needs_perf
@pytest.mark.parametrize("python", PYTHONS)
def test_an_extension_is_not_charged_with_the_interpreters_work(tmp_path, python):
    text = """
from ctypes import py_object, pythonapi
binding.finish()
pythonapi.PyNumber_Power(py_object(3), py_object(2_000_000), py_object(None))
"""
    run = record(tmp_path, [python, script(tmp_path, text)], options=["-q"])
    busiest = max(section(run, "host"), key=lambda row: row["self_ns"])
    assert "python3" in busiest["module"].rpartition("/")[2] and busiest["origin"] == "library"


def test_sites_add_up_the_calls_and_commands_of_each_line(mixed):
    expected = mixed.query(
        """SELECT s.function, s.line, c.name, count(*), sum(c.end_ns - c.start_ns),
                  sum(m.duration_ns)
           FROM call_sites s JOIN calls c ON c.id = s.call_id LEFT JOIN commands m USING (call_id)
           GROUP BY 1, 2, 3"""
    )
    keys = ["function", "line", "name", "count", "host_ns", "device_ns"]
    rows = [tuple(row[key] for key in keys) for row in section(mixed, "sites")]
    assert set(rows) == set(expected)
    assert any(row[2:4] == ("clEnqueueNDRangeKernel", 11) and row[5] for row in rows)


@needs_perf
def test_perfetto_imports_the_samples_and_sleeps(mixed):
    path = mixed.cwd / "t.json"
    clprof("export", mixed.trace, "-o", path)
    perfetto.assert_faithful(path, mixed.trace)
    callers, sleeps = perfetto.run_importer(
        path,
        """SELECT s.ts, t.tid, f.name, g.name FROM cpu_profile_stack_sample s
           JOIN thread t USING (utid)
           JOIN stack_profile_callsite c ON c.id = s.callsite_id
           JOIN stack_profile_frame f ON f.id = c.frame_id
           JOIN stack_profile_callsite p ON p.id = c.parent_id
           JOIN stack_profile_frame g ON g.id = p.frame_id
           WHERE f.name IN ('heavy', 'light') ORDER BY 1""",
        "SELECT sum(dur) FROM slice WHERE category = 'sleep' AND name = 'doze'",
    )
    assert callers and list(map(tuple, callers)) == mixed.query(
        """SELECT time_ns / 1000 * 1000, tid, function, 'mixed'
           FROM cpu_samples JOIN cpu_stacks ON sample_id = id
           WHERE depth = 0 AND function IN ('heavy', 'light') ORDER BY 1"""
    )
    assert sleeps == [[functions(mixed)["doze"]["sleeping_ns"]]]
