"""The measured route on a real NVIDIA GPU, against known answers and against Nsight Compute."""

import shutil
import sys
from pathlib import Path
from statistics import mean, median

import pytest
from support import nsight
from support.captures import capture
from support.drivers import NVIDIA
from support.measured import MEASURER, PROGRAM, line_marked, route

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")
needs_nsight = pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")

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


def capture_all(folder, side):
    program = [sys.executable, PROGRAM, str(side)]
    capture(folder, "", program=program, env=NVIDIA | {"PYOPENCL_NO_CACHE": "1"})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    capture_all(folder, SIDE)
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


def assert_figures_agree(folder, kernel, noise_of=lambda name: 0.01, but=None):
    for name, ours, theirs in nsight.kernel_figures(variables(folder, kernel)):
        if name != but:
            assert ours == pytest.approx(median(theirs), rel=0.05, abs=noise_of(name)), name


@needs_nsight
@pytest.mark.parametrize("kernel", ["transpose", "conflict", "picture"])
def test_nsight_compute_agrees(folder, kernel):
    env = variables(folder, kernel)
    if not Path(env["ANSWERS"]).exists():
        route(folder / "t.clprof.captures" / kernel, env)
    counts = nsight.answers(env)["count_instructions"][kernel]
    for index, row in enumerate(nsight.instructions(env)):
        ours = counts.get(str(16 * index), {})
        for name, column in BY_INSTRUCTION.items():
            assert ours.get(name, 0) == nsight.number(row.get(column, "0")), (row["Source"], name)
    assert_figures_agree(folder, kernel)


@needs_nsight
def test_nsight_compute_agrees_on_a_brief_kernel_with_more_memory_than_l2(folder):
    result = route(folder / "t.clprof.captures/brief", variables(folder, "brief"))
    assert result["figures"]["l2_hit_rate"] > 0.95
    assert_figures_agree(folder, "brief", nsight.noise_of, but=nsight.L2_BUSY)
    # The link is the busiest part of L2 here, and one measurement of it can be off by a third.
    pairs = nsight.link_across_placements(variables(folder, "brief"), 8)
    ours, theirs = map(mean, zip(*pairs, strict=True))
    assert ours == pytest.approx(theirs, abs=nsight.noise_of(nsight.L2_BUSY))


@needs_nsight
def test_nsight_compute_agrees_on_a_brief_kernel(tmp_path):
    capture_all(tmp_path, 256)
    route(tmp_path / "t.clprof.captures/gather", variables(tmp_path, "gather"))
    assert_figures_agree(tmp_path, "gather", nsight.noise_of)
