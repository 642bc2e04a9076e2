"""Times a program's loop, and prints the line that tests/bench/load.c does."""

import os
import resource
import sys
import time


def _time_ns(run, count):
    start_ns = time.perf_counter_ns()
    run(count)
    return time.perf_counter_ns() - start_ns


def measure(run, warm_up, count, device):
    """Times `run(count)`. For turns.py it does so again for each core named on standard input."""
    warm_up_ns, each_ns = _time_ns(run, warm_up), _time_ns(run, count) / count
    print(f"{each_ns:.2f} {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss} {device}")
    print(f"warm-up {warm_up_ns}", flush=True)
    for core in sys.stdin if "TAKES_TURNS" in os.environ else ():
        os.sched_setaffinity(0, {int(core)})
        run(count // 4)  # the caches hold another process's data
        print(_time_ns(run, count) / count, flush=True)
