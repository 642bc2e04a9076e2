"""Measures what recording costs the profiled program, and how it scales.

    python3 tests/bench/overhead.py [--cliloader PATH] [--also=OPTION] [--rounds N] [ROW...]

Each round runs every variant of a row once, so that a machine's moods touch all alike. It uses the
first OpenCL platform, and the build that CLPROF_BUILD names (build/check if that is not set). The
rows of real programs need openmm, pyopencl or cv2 in this Python.
cliloader may load another OpenCL loader than the program would, so choose the platform for both:
OCL_ICD_VENDORS with a folder that holds one .icd file.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.build import CLPROF, TEST_BIN, TEST_LIB, scalar  # noqa: E402

TRACE = Path("bench.clprof")
PROGRAMS = Path(__file__).resolve().parent / "programs"


@dataclass
class Row:
    mode: str  # of `load`, or a script in programs/ with its first arguments
    count: int
    floor: str = "plain"  # the variant that the others are compared with
    threads: int = 1
    options: tuple = ()


ROWS = {
    "openmm": Row("openmm_water.py 3", 8_000),
    "openmm-large": Row("openmm_water.py 6.2", 4_000),
    "pyopencl": Row("pyopencl_cg.py", 2_000),
    "opencv": Row("opencv_edges.py", 1_000),
    "launch": Row("launch", 100_000),
    "sync": Row("sync", 40_000),
    "work": Row("work", 12_000),
    "launch-4": Row("launch", 20_000, threads=4),
    "paused": Row("launch", 100_000, options=("--paused",)),
    "sample": Row("launch", 100_000, options=("--sample", "32")),
    "api": Row("api", 3_000_000, "bare wrapper"),
    "api-8": Row("api", 1_000_000, "one thread", threads=8),
}


@dataclass
class Result:
    ns_per_operation: float
    program_kib: int
    device: str
    seconds: float
    collector_kib: int = 0
    collector_cpu_seconds: float = 0
    work_ns: float = 0  # of the loop and its warm-up
    estimate_ns: float = 0  # what the trace says that clprof added to the whole run


def watch(pid):
    """The peak memory and the CPU time of one process, without its children."""
    status = Path(f"/proc/{pid}/status").read_text()
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu_seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return int(status.partition("VmHWM:")[2].split()[0]), cpu_seconds


def command_of(row):
    name, *arguments = row.mode.split()
    if name.endswith(".py"):
        return [sys.executable, PROGRAMS / name, *arguments, str(row.count)]
    return [TEST_BIN / "load", name, str(row.count), str(row.threads)]


def run_load(row, prefix=(), env=None, watched=False):
    command = [*prefix, *command_of(row)]
    start, usage = time.monotonic(), (0, 0)
    with subprocess.Popen(
        command,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        while watched and child.poll() is None:
            try:
                usage = watch(child.pid)
            except (OSError, IndexError):
                break
            time.sleep(0.02)
        output = child.stdout.read()
    assert child.returncode == 0, (command, output)
    ns, kib, device = re.search(r"^([\d.]+) (\d+) (.*)$", output, re.MULTILINE).groups()
    warm_up_ns = sum(map(int, re.findall(r"^warm-up (\d+)$", output, re.MULTILINE)))
    work_ns = float(ns) * row.count * row.threads + warm_up_ns
    return Result(float(ns), int(kib), device, time.monotonic() - start, *usage, work_ns)


def run_recorded(row, watched=False):
    result = run_load(row, [CLPROF, "run", "-q", "-o", TRACE, *row.options], watched=watched)
    assert scalar(TRACE, "SELECT value FROM meta WHERE key = 'lost_records'") == 0
    operations = row.count * row.threads
    if "--paused" in row.options:
        assert scalar(TRACE, "SELECT count(*) FROM call") == 0
    elif row.mode == "api":
        assert scalar(TRACE, "SELECT count(*) FROM call") >= operations
    else:
        kept = scalar(
            TRACE,
            "SELECT count(*) FROM commands WHERE kind = 'kernel' AND timing IN ('ok', 'skipped')",
        )
        assert kept >= operations + row.threads, kept
        untimed = "SELECT count(*) FROM commands WHERE kind = 'kernel' AND timing <> 'ok'"
        assert "--sample" in row.options or scalar(TRACE, untimed) == 0
    overhead_ns = scalar(TRACE, "SELECT value FROM meta WHERE key = 'overhead_ns'")
    return replace(result, estimate_ns=overhead_ns)


def variants(row, arguments):
    found = {"plain": lambda: run_load(row)}
    if row.floor == "bare wrapper":
        found[row.floor] = lambda: run_load(
            row, env={"LD_PRELOAD": str(TEST_LIB / "libbare_wrapper.so")}
        )
    if row.floor == "one thread":
        found["plain, one"] = lambda: run_load(Row(row.mode, row.count))
        found[row.floor] = lambda: run_recorded(Row(row.mode, row.count))
    for option in arguments.also:
        found[option] = partial(run_load, row, [CLPROF, "run", "-q", "-o", TRACE, option])
    if arguments.cliloader and not row.options:
        # It is slow enough on calls that a tenth as many tell the same.
        shorter = Row(row.mode, row.count // (10 if row.mode == "api" else 1), threads=row.threads)
        prefix = [arguments.cliloader, "-q", "-ccl", "-cdt", "--dump-dir", "cliloader"]
        found["cliloader"] = lambda: run_load(shorter, prefix)
    found["clprof"] = lambda: run_recorded(row)
    return found


def spread(name, values):
    return f"  {name:16}{statistics.median(values):10.1f}  ({min(values):.1f} to {max(values):.1f})"


def compare(name, arguments):
    row = ROWS[name]
    runs = variants(row, arguments)
    for _ in range(2):  # one run may end before the driver's cache has every stamped kernel
        device = runs["clprof"]().device
    results = {variant: [] for variant in runs}
    for _ in range(arguments.rounds):
        for variant, run in runs.items():
            result = run()
            assert result.device == device, f"{variant} ran on {result.device}, not on {device}"
            results[variant].append(result)

    def median(variant, figure):
        return statistics.median(getattr(result, figure) for result in results[variant])

    print(f"{name} on {device}: median ns (least to most) and ratio to {row.floor}")
    for variant in runs:
        ratio = median(variant, "ns_per_operation") / median(row.floor, "ns_per_operation")
        times = [result.ns_per_operation for result in results[variant]]
        print(f"{spread(variant, times)}  {ratio:.2f}x")
    print(
        f"  with the warm-up, clprof added "
        f"{(median('clprof', 'work_ns') - median('plain', 'work_ns')) / 1e6:.0f} ms, "
        f"and estimated {median('clprof', 'estimate_ns') / 1e6:.0f}"
    )
    print(
        f"  trace: {TRACE.stat().st_size / row.count / row.threads:.0f} bytes an operation",
        flush=True,
    )


def measure_start(arguments):
    commands = {"plain": ["true"], "clprof": [CLPROF, "run", "-o", TRACE, "true"]}
    times = {variant: [] for variant in commands}
    for _ in range(arguments.rounds * 5):
        for variant, command in commands.items():
            start = time.monotonic()
            subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
            times[variant].append((time.monotonic() - start) * 1000)
    print("start: a program without OpenCL, median ms (least to most)")
    for variant, values in times.items():
        print(spread(variant, values))


def measure_ingest(arguments):
    """A second name keeps the spool of a finished recording."""
    keep = f'ln -f {TRACE}.spool kept.spool && exec "$@"'
    core = {min(os.sched_getaffinity(0))}
    print("ingest: thousands of rows a CPU second on one core, median (least to most)")
    for row in (Row("api", 3_000_000), Row("launch", 500_000)):
        run_load(row, [CLPROF, "run", "-q", "-o", TRACE, "sh", "-c", keep, "sh"])
        alone, whole = [], []
        for _ in range(arguments.rounds):
            output = subprocess.check_output(
                [TEST_BIN / "bench_ingest", "kept.spool", TRACE],
                preexec_fn=lambda: os.sched_setaffinity(0, core),
            )
            rows, ingest_seconds, statistics_seconds = map(float, output.split())
            alone.append(rows / ingest_seconds / 1000)
            whole.append(rows / (ingest_seconds + statistics_seconds) / 1000)
        print(spread(row.mode, alone))
        print(spread("+ statistics", whole), flush=True)


def measure_scale(_):
    counts = (2_500_000, 25_000_000)
    rows = [Row(mode, count) for mode in ("launch", "flood") for count in counts]
    rows.append(Row("threads", 10_000))
    print(
        "scale             calls  total s  rows/CPU s  collector MB  added MB  trace MB  report s"
    )
    for row in rows:
        plain = run_load(Row(row.mode, min(row.count, 500_000)))
        result = run_recorded(row, watched=True)
        calls = scalar(TRACE, "SELECT max(id) FROM call")
        stored = calls + scalar(TRACE, "SELECT max(id) FROM command")
        start = time.monotonic()
        subprocess.run([CLPROF, "report", TRACE], check=True, stdout=subprocess.DEVNULL)
        print(
            f"  {row.mode:8}{calls:13,}{result.seconds:9.1f}"
            f"{stored / result.collector_cpu_seconds:12,.0f}"
            f"{result.collector_kib / 1000:14.0f}"
            f"{(result.program_kib - plain.program_kib) / 1000:10.1f}"
            f"{TRACE.stat().st_size / 1e6:10.0f}{time.monotonic() - start:10.2f}",
            flush=True,
        )


def main():
    others = {"start": measure_start, "ingest": measure_ingest, "scale": measure_scale}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cliloader", type=os.path.abspath, help="also measure this cliloader")
    parser.add_argument(
        "--also", action="append", default=[], help="also measure clprof run with this option"
    )
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("rows", nargs="*", help=", ".join([*ROWS, *others]))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="clprof-bench-") as folder:
        os.chdir(folder)
        os.environ["CLPROF_REBUILD_TIMEOUT"] = "1ms"  # counting registers comes after the program
        for name in arguments.rows or ["api", "launch", "start"]:
            if name in others:
                others[name](arguments)
            elif name in ROWS:
                compare(name, arguments)
            else:
                parser.error(f"no row {name}")


if __name__ == "__main__":
    main()
