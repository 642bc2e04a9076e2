"""The measured route on a real NVIDIA GPU, against known answers and against Nsight Compute."""

import csv
import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.captures import capture
from support.drivers import NVIDIA
from support.measured import MEASURER, PROGRAM, STAND_IN, line_marked, route

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")

# Where the data fits in L2, the traffic to DRAM depends on what earlier runs left there.
SIDE = 4096

COSTLY_LINES = {
    "transpose": ("strided", "global_memory"),
    "conflict": ("conflict", "local_memory"),
    "gather": ("gather", "global_memory"),
    "power": ("power", None),
    "lookup": ("lookup", None),
}

BY_INSTRUCTION = {
    "smsp__sass_inst_executed": "Instructions Executed",
    "smsp__sass_sectors_mem_global": "L2 Theoretical Sectors Global",
    "smsp__sass_sectors_mem_global_ideal": "L2 Theoretical Sectors Global Ideal",
    "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared": "L1 Wavefronts Shared",
    "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal": "L1 Wavefronts Shared Ideal",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    program = [sys.executable, PROGRAM, str(SIDE)]
    capture(folder, "", program=program, env=NVIDIA | {"PYOPENCL_NO_CACHE": "1"})
    return folder


def variables(folder, kernel):
    return NVIDIA | {"ANSWERS": str(folder / f"{kernel}.json.gz"), "MEASURER": str(MEASURER)}


@pytest.mark.parametrize("kernel", [*COSTLY_LINES, "brief", "picture"])
def test_cuda_gives_opencls_output_and_time_and_the_costly_line(folder, kernel):
    result = route(folder / "t.clprof.captures" / kernel, variables(folder, kernel))
    assert result["notes"] == []
    assert result["figures"]["warp_samples"] > 10000 and result["figures"]["l1_bytes"] > 0
    if kernel in COSTLY_LINES:
        mark, stall = COSTLY_LINES[kernel]
        line = result["lines"][line_marked(mark)]
        assert line["share"] > 0.5 and stall in (None, line["stall"])


def ask_nsight(folder, kernel, metrics):
    """Its rows for the kernel, and for each instruction."""
    report = folder / f"{kernel}.ncu-rep"
    options = "--target-processes all -s 1 -c 1 --cache-control none --clock-control none".split()
    options += ["--metrics", ",".join(metrics), "--section", "SourceCounters", "-o", report]
    env = os.environ | variables(folder, kernel) | {"CLPROF_CUPTI": os.devnull}
    subprocess.run(["ncu", *options, sys.executable, STAND_IN, "open"], env=env, check=True)

    def page(name):
        command = ["ncu", "-i", report, "--page", name, "--csv", "--print-units", "base"]
        text = subprocess.check_output(command, text=True)
        (folder / f"{kernel}.{name}.csv").write_text(text)
        return list(csv.DictReader(text.splitlines()[text.startswith('"Kernel Name"') :]))

    return page("raw")[-1], page("source")


@pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")
@pytest.mark.parametrize("kernel", ["transpose", "conflict"])
def test_nsight_compute_agrees(folder, kernel):
    path = folder / f"{kernel}.json.gz"
    if not path.exists():
        route(folder / "t.clprof.captures" / kernel, variables(folder, kernel))
    answers = json.loads(gzip.decompress(path.read_bytes()))
    whole, instructions = ask_nsight(folder, kernel, answers["count_kernel"])

    def number(text):
        return float(text.replace(",", ""))

    for index, row in enumerate(instructions):
        ours = answers["count_instructions"][kernel].get(str(16 * index), {})
        for name, column in BY_INSTRUCTION.items():
            assert ours.get(name, 0) == number(row.get(column, "0")), (row["Source"], name)
    for name, value in answers["count_kernel"].items():
        assert value == pytest.approx(number(whole[name]), rel=0.05, abs=0.01), name
