"""Tells apart the costs of recording a real program, on a machine whose speed keeps changing.

    python3 tests/bench/turns.py [--also=OPTIONS] [--rounds N] ROW...

The rows and the build are those of overhead.py. All variants of a program stay alive, and take
turns of a few milliseconds on the same core. So they meet the same machine, and a second plain
process shows the error that is left. What the collector's threads take from the other cores
and the shared cache falls on all variants alike; only overhead.py counts that.
"""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import replace

from overhead import CLPROF, ROWS, command_of

TURNS_IN_A_ROUND = 25
TURNS_IN_A_RUN = 100  # of overhead.py


def start(row, options, number):
    prefix = [] if options is None else [CLPROF, "run", "-q", "-o", f"{number}.clprof", *options]
    return subprocess.Popen(
        [*prefix, *command_of(replace(row, count=row.count // TURNS_IN_A_RUN))],
        env=os.environ | {"TAKES_TURNS": "1", "PYTHONHASHSEED": "0"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
    )


def run_round(programs, chance):
    """The mean time of an operation in each program."""
    times_ns = dict.fromkeys(programs, 0.0)
    for _ in range(TURNS_IN_A_ROUND):
        core = chance.choice(sorted(os.sched_getaffinity(0)))
        for name, program in chance.sample(list(programs.items()), len(programs)):
            print(core, file=program.stdin)
            times_ns[name] += float(program.stdout.readline()) / TURNS_IN_A_ROUND
    return times_ns


def compare(name, arguments):
    variants = {"plain": None, "plain again": None, "clprof": []}
    variants |= {options: options.split() for options in arguments.also}
    chance = random.Random(1)
    with ExitStack() as stack:
        programs = {
            variant: stack.enter_context(start(ROWS[name], options, number))
            for number, (variant, options) in enumerate(variants.items())
        }
        [device] = {program.stdout.readline().split(None, 2)[2] for program in programs.values()}
        for program in programs.values():
            program.stdout.readline()  # its warm-up
        rounds = [run_round(programs, chance) for _ in range(1 + arguments.rounds)][1:]
        for program in programs.values():
            program.stdin.close()
    print(f"{name} on {device.strip()}: median us, and ratio to plain (least to most)")
    for variant in variants:
        ratios = [times[variant] / times["plain"] for times in rounds]
        print(
            f"  {variant:32}{statistics.median(times[variant] for times in rounds) / 1000:8.1f}"
            f"  {statistics.median(ratios):.3f}x  ({min(ratios):.3f} to {max(ratios):.3f})",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--also", action="append", default=[], help="also measure clprof run with these options"
    )
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("rows", nargs="+", choices=[n for n in ROWS if ".py" in ROWS[n].mode])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="clprof-bench-") as folder:
        os.chdir(folder)
        os.environ["CLPROF_REBUILD_TIMEOUT"] = "1ms"
        for name in arguments.rows:
            compare(name, arguments)


if __name__ == "__main__":
    main()
