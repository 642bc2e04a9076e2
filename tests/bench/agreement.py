"""Compares the figures of `clprof inspect` with another source's.

    agreement.py oclgrind CAPTURE...   needs oclgrind, liboclgrind-dev, llvm-14-dev and g++
    agreement.py hardware CAPTURE...   reads the results that were kept on an NVIDIA GPU
    agreement.py nsight CAPTURE...     measures each with clprof and with ncu
    agreement.py placements CAPTURE... likewise for the link inside L2, with the memory in 36 places

The first two take the modelled ratios. corpus.py makes captures of real programs. CLPROF names
the command, and for the last two CLPROF_BUILD names a build with its tests."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean, median

CLPROF = os.environ.get("CLPROF", "clprof")
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
RATIOS = {"sectors": "global_requests", "local_passes": "ideal_local_passes"}
TOLERANCE = 0.05
REAL_TRAFFIC = 0.01  # of the kernel's sectors, or of its passes


def compare(outcomes, name, ours, theirs):
    agrees = abs(ours - theirs) <= TOLERANCE * theirs
    outcomes["agree" if agrees else "differ"] += 1
    if not agrees:
        print(f"{name}: {ours:.2f}, against {theirs:.2f}", flush=True)


def local_size(capture):
    """Both must have the same groups, so neither driver may choose."""
    sizes = json.loads((capture / "capture.json").read_text())["range"]
    local, room = sizes["local"] or [], 256
    for size in sizes["global"][len(local) :]:
        local.append(max(part for part in range(1, room + 1) if size % part == 0))
        room //= local[-1]
    return ["--local", "x".join(map(str, local))]


def simulate(capture, folder):
    """The kernel's totals, or None if Oclgrind cannot run it in a minute."""
    output = folder / "lines"
    output.unlink(missing_ok=True)
    (folder / "oclgrind.icd").write_text(OCLGRIND)
    env = dict(OCL_ICD_VENDORS=f"{folder}/", OCLGRIND_PLUGINS=f"{folder}/lines.so")
    env |= dict(LINES_OUTPUT=str(output), OCLGRIND_BUILD_OPTIONS="-cl-opt-disable")
    command = [CLPROF, "replay", capture, "--timeout", "60s", *local_size(capture)]
    subprocess.run(command, env=os.environ | env, capture_output=True)
    if not output.exists():
        return None
    rows = [list(map(float, line.split()[1:])) for line in output.read_text().splitlines()]
    keys = "global_requests", "sectors", "ideal_local_passes", "local_passes"
    return {key: sum(row[i] for row in rows) for i, key in enumerate(keys)}


def oclgrind(captures, outcomes):
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), Path(__file__).with_name("oclgrind_lines.cpp")
        flags = "-std=c++17 -O1 -fno-rtti -shared -fPIC -isystem /usr/lib/llvm-14/include"
        build = [
            "g++",
            *flags.split(),
            source,
            "-o",
            folder / "lines.so",
            "-loclgrind",
            "-lLLVM-14",
        ]
        subprocess.run(build, check=True)
        for capture in captures:
            if not (theirs := simulate(capture, folder)):
                outcomes["kernels that Oclgrind cannot run"] += 1
                continue
            options = ["--arch", "sm_90", "--format", "json", *local_size(capture)]
            answer = json.loads(subprocess.check_output([CLPROF, "inspect", capture, *options]))
            ours = {key: sum(line[key] for line in answer["lines"]) for key in theirs}
            outcomes["kernels"] += 1
            for cost, unit in RATIOS.items():
                if theirs[unit]:
                    ratios = (totals[cost] / max(totals[unit], 1) for totals in (ours, theirs))
                    compare(outcomes, f"{capture} {cost}", *ratios)


def hardware(captures, outcomes):
    for capture in captures:
        lines = json.loads((capture / "inspect.json").read_text())["inspection"]["lines"]
        if not any("executions" in line["figures"] for line in lines):
            outcomes["kernels with no model"] += 1
            continue
        outcomes["kernels"] += 1
        for cost, unit in RATIOS.items():
            total = sum(line["figures"].get("counted_" + cost, 0) for line in lines)
            for line in lines:
                figures, name = line["figures"], f"{capture}:{line['line']} {cost}"
                if figures.get("counted_" + cost, 0) <= REAL_TRAFFIC * total:
                    continue
                counted = figures["counted_" + cost] / max(figures["counted_" + unit], 1)
                compare(outcomes, name, figures.get(cost, 0) / (figures.get(unit) or 1), counted)


def measured(captures):
    """Gives each capture, with the variables that repeat its measurement."""
    from support.measured import MEASURER, route

    for capture in captures:
        with tempfile.TemporaryDirectory() as folder:
            env = {"ANSWERS": f"{folder}/answers.json.gz", "MEASURER": str(MEASURER)}
            route(capture, env)
            yield capture, env


def nsight(captures, outcomes):
    from support import nsight as ncu

    for capture, env in measured(captures):
        for name, ours, theirs in ncu.kernel_figures(env):
            difference = abs(ours - median(theirs))
            if difference <= max(TOLERANCE * median(theirs), 0.01):
                outcomes["agree"] += 1
                continue
            outcome = "noise" if difference <= ncu.noise_of(name) else "differ"
            outcomes[outcome] += 1
            print(f"{capture.name}: {name}: {ours:.2f}, against {theirs}: {outcome}", flush=True)


def placements(captures, outcomes):
    from support import nsight as ncu

    for capture, env in measured(captures):
        ours, theirs = zip(*ncu.link_across_placements(env, 36), strict=True)
        for name, values in ("clprof", ours), ("ncu", theirs):
            spread = f"{min(values):.2f} to {max(values):.2f}"
            print(f"{capture.name}: {name}: mean {mean(values):.2f}, {spread}", flush=True)
        is_close = abs(mean(ours) - mean(theirs)) <= TOLERANCE * mean(theirs)
        outcomes["agree" if is_close else "differ"] += 1


def main(source, *captures):
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    outcomes = Counter()
    sources = {check.__name__: check for check in (oclgrind, hardware, nsight, placements)}
    sources[source](list(map(Path, captures)), outcomes)
    print(dict(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
