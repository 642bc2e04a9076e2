"""Compares clprof's CPU samples with those of perf, in one run of a program.

    python3 tests/bench/samples.py PROGRAM [ARGUMENT...]

It prints each module's share of the thread with the most samples. Python's source counts as the
interpreter. The build is chosen as for overhead.py.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.build import CLPROF, query, scalar  # noqa: E402

GROUPS = {
    "operating system": r"\(kernel|\[(?!vdso)",
    "Python": r"(lib)?python|.*\.py$|<",
    "clprof": r"(lib|\()clprof",
}


def group_of(path):
    name = Path(path).name
    return next((group for group, pattern in GROUPS.items() if re.match(pattern, name)), name)


def read_ours(trace, tid):
    times = Counter()
    for place, weight_ns in query(
        trace,
        "SELECT coalesce(module, file, function), weight_ns FROM cpu_samples "
        "JOIN cpu_stacks ON sample_id = id WHERE depth = 0 AND tid = ?",
        tid,
    ):
        times[group_of(place)] += weight_ns
    return times


def read_perf(data, trace, tid):
    """Only from the first of clprof's samples on, since it begins at a thread's first real work."""
    command = ["perf", "script", "-i", data, "-F", "time,ip,dso", "--tid", str(tid)]
    text = subprocess.check_output(command, text=True)
    samples = re.findall(r"([\d.]+): +\w+ \((.*)\)", text)
    span_ns = scalar(
        trace, f"SELECT max(time_ns) - min(time_ns) FROM cpu_samples WHERE tid = {tid}"
    )
    from_s = float(samples[-1][0]) - span_ns / 1e9
    return Counter(group_of(module) for time_s, module in samples if float(time_s) >= from_s)


def main(*program):
    with tempfile.TemporaryDirectory(prefix="clprof-bench-") as folder:
        trace, data = Path(folder, "t.clprof"), Path(folder, "perf.data")
        perf = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "997", "-o", data]
        subprocess.run([*perf, CLPROF, "run", "-q", "-o", trace, *program], check=True)
        tid = scalar(trace, "SELECT tid FROM cpu_samples GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")
        ours, theirs = read_ours(trace, tid), read_perf(data, trace, tid)
    print(f"{'':40}{'clprof':>8}{'perf':>8}")
    shares = {m: (ours[m] / ours.total(), theirs[m] / theirs.total()) for m in ours | theirs}
    for module, pair in sorted(shares.items(), key=lambda item: -max(item[1])):
        if max(pair) >= 0.01:
            print(f"{module:40.39}{pair[0]:8.1%}{pair[1]:8.1%}")
    print(f"largest difference: {max(abs(a - b) for a, b in shares.values()) * 100:.1f} points")


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
