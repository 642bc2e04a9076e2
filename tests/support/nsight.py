"""Has Nsight Compute measure the replay that clprof measures."""

import csv
import ctypes
import gzip
import json
import os
import subprocess
import sys
from statistics import median

from support.measured import STAND_IN

L2_HITS, L2_MISSES = "lts__t_sectors_lookup_hit.sum", "lts__t_sectors_lookup_miss.sum"
L2_BUSY = "lts__throughput.avg.pct_of_peak_sustained_elapsed"
# Between L2's halves. L2_BUSY is the largest of several counters, and this is one of them.
L2_LINK_BUSY = "lts__ltcfabric2ltc_cycles_active.avg.pct_of_peak_sustained_elapsed"

# From run to run, Nsight Compute's own DRAM traffic differs by this many bytes, and the load of a
# part of the GPU by this many points. A short kernel's DRAM is loaded only by that traffic.
NOISE = {"dram__bytes": 128 << 10, "gpu__dram_throughput": 1, "lts__throughput": 0.5}


def number(text):
    return float(text.replace(",", ""))


def _profile(env, page, *options):
    """`env` is that of an earlier measured route."""
    same_replay = "--target-processes all -s 1 --cache-control none --clock-control none".split()
    report = env["ANSWERS"] + ".ncu-rep"
    command = ["ncu", *same_replay, *options, "-f", "-o", report, sys.executable, STAND_IN, "open"]
    env = os.environ | env | {"CLPROF_CUPTI": os.devnull}
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)
    command = ["ncu", "-i", report, "--page", page, "--csv", "--print-units", "base"]
    text = subprocess.check_output(command, text=True)
    return list(csv.DictReader(text.splitlines()[text.startswith('"Kernel Name"') :]))


def answers(env):
    """What clprof was told in the measured route."""
    with gzip.open(env["ANSWERS"]) as file:
        return json.load(file)


def instructions(env):
    return _profile(env, "source", "-c", "1", "--section", "SourceCounters")


def _figures(counters):
    found = dict(counters)
    hits, misses = found.pop(L2_HITS), found.pop(L2_MISSES)
    return found | {"l2_hit_rate": 100 * hits / (hits + misses)}


def kernel_figures(env):
    """Gives each figure's name, clprof's value, and Nsight Compute's in three launches. It repeats
    the application, since to repeat only the kernel it would copy memory and disturb the caches."""
    ours = answers(env)["count_kernel"]
    options = "-c", "3", "--replay-mode", "application", "--metrics", ",".join(ours)
    rows = _profile(env, "raw", *options)[1:]
    theirs = [_figures({name: number(row[name]) for name in ours}) for row in rows]
    return [(name, value, [one[name] for one in theirs]) for name, value in _figures(ours).items()]


def link_across_placements(env, count):
    """Gives clprof's L2_LINK_BUSY and Nsight Compute's, `count` times. An address decides which
    part of L2 holds the data, and the two never get the same addresses. So this holds one more
    page of the GPU's memory each time."""
    name = L2_LINK_BUSY
    cuda, context, page = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
    assert cuda.cuInit(0) == cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
    for _ in range(count):
        assert cuda.cuMemAlloc_v2(ctypes.byref(page), ctypes.c_size_t(2 << 20)) == 0
        ours = subprocess.check_output(
            [sys.executable, STAND_IN, "open", name], env=os.environ | env
        )
        rows = _profile(env, "raw", "-c", "3", "--metrics", name)[1:]
        yield float(ours), median(number(row[name]) for row in rows)
    cuda.cuCtxDestroy_v2(context)


def noise_of(name):
    """At least the 0.01 to which Nsight Compute rounds."""
    return next((size for start, size in NOISE.items() if name.startswith(start)), 0.01)
