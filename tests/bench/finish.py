"""Measures how soon a trace is finished, and what an idle program costs the collector.

    python3 tests/bench/finish.py [--other CLPROF] [--rounds N] [--launches N] [finish] [idle]

`--other` names the clprof of another build, which then runs in turns with this one. The platform
and this build are chosen as for overhead.py.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.build import CLPROF, TEST_BIN, scalar  # noqa: E402

TRACE = Path("bench.clprof")


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_launches(clprof, launches):
    """Seconds in all, until the program's last output, after it, and of CPU."""
    TRACE.unlink(missing_ok=True)
    prefix = [clprof, "run", "-q", "-o", TRACE] if clprof else []
    cpu_before, start = children_cpu_seconds(), time.monotonic()
    command = [*prefix, TEST_BIN / "load", "launch", str(launches)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        printed = time.monotonic()
    end = time.monotonic()
    assert child.returncode == 0, command
    if clprof:
        timed = scalar(TRACE, "SELECT count(*) FROM command WHERE kind = 0 AND timing = 0")
        assert timed == launches + 1, timed
    return end - start, printed - start, end - printed, children_cpu_seconds() - cpu_before


def measure_finish(builds, arguments):
    run_launches(None, 100)  # fills the driver's cache
    variants = {"plain": None} | builds
    runs = {name: [] for name in variants}
    for _ in range(arguments.rounds):
        for name, clprof in variants.items():
            runs[name].append(run_launches(clprof, arguments.launches))
    cores = len(os.sched_getaffinity(0))
    print(f"load launch {arguments.launches} on {cores} cores: median seconds")
    print(f"  {'':8}{'wall':>8}{'program':>8}{'after':>8}{'CPU':>8}  wall, least to most")
    walls = {name: [run[0] for run in runs[name]] for name in variants}
    for name in variants:
        figures = (statistics.median(column) for column in zip(*runs[name], strict=True))
        columns = "".join(f"{figure:8.2f}" for figure in figures)
        print(f"  {name:8}{columns}  {min(walls[name]):.2f} to {max(walls[name]):.2f}")
    for name in [name for name in variants if name != "clprof"]:
        ratio = statistics.median(walls["clprof"]) / statistics.median(walls[name])
        by_means = sum(walls["clprof"]) / sum(walls[name])
        print(
            f"  clprof takes {ratio:.2f} times the wall time of {name}, or {by_means:.2f} by means"
        )


def idle_share(clprof, seconds=2):
    """The program has launched a kernel and then sleeps. Its own threads are not counted."""
    TRACE.unlink(missing_ok=True)
    steps = ["open", "launch", "finish", f"system=sleep {seconds + 3}"]
    command = [clprof, "run", "-q", "-o", TRACE, TEST_BIN / "scenario", *steps]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        cpu_clock = ~child.pid << 3 | 2  # what clock_getcpuclockid gives
        time.sleep(2)
        before = time.clock_gettime(cpu_clock)
        time.sleep(seconds)
        return (time.clock_gettime(cpu_clock) - before) / seconds


def measure_idle(builds, arguments):
    print("idle program: the collector's share of a core, median (least to most)")
    for name, clprof in builds.items():
        shares = [idle_share(clprof) for _ in range(arguments.rounds)]
        print(
            f"  {name:8}{statistics.median(shares):8.2%}  ({min(shares):.2%} to {max(shares):.2%})"
        )


def main():
    rows = {"finish": measure_finish, "idle": measure_idle}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--other", type=os.path.abspath, help="also measure this clprof")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--launches", type=lambda text: int(text) // 100 * 100, default=1_000_000)
    parser.add_argument("rows", nargs="*", help=", ".join(rows))
    arguments = parser.parse_args()
    if not rows.keys() >= set(arguments.rows):
        parser.error(f"the rows are {' and '.join(rows)}")
    builds = ({"other": arguments.other} if arguments.other else {}) | {"clprof": CLPROF}
    with tempfile.TemporaryDirectory(prefix="clprof-bench-") as folder:
        os.chdir(folder)
        os.environ["CLPROF_REBUILD_TIMEOUT"] = "1ms"  # counting registers is the driver's time
        for name in arguments.rows or rows:
            rows[name](builds, arguments)


if __name__ == "__main__":
    main()
