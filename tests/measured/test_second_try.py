"""An instrumented kernel that crashes on NVIDIA is tried again with its warps in step."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.build import BUILD, CLPROF
from support.captures import capture, copy_of, edit
from support.drivers import REAL
from support.measured import REPLAYER

FENCE = "mem_fence(CLK_LOCAL_MEM_FENCE);"
CRASHED = "There are no modelled figures: the instrumented kernel crashed (Killed)."


@pytest.fixture(scope="module")
def inspect(tmp_path_factory):
    """Runs a copy of clprof that finds the stand-in where its replayer should be."""
    prefix = tmp_path_factory.mktemp("prefix")
    capture(prefix, "scale")
    (prefix / "bin").mkdir()
    clprof = shutil.copy(CLPROF, prefix / "bin")
    replayer = prefix / REPLAYER.relative_to(BUILD)
    replayer.parent.mkdir(parents=True)
    replayer.symlink_to(Path(__file__).with_name("drifting_replayer.py"))
    replayer.with_name("clprof-instrumenter").symlink_to(REPLAYER.with_name("clprof-instrumenter"))

    def run(statement, *switches):
        folder = tmp_path_factory.mktemp("inspect")
        scale = copy_of(prefix / "t.clprof.captures/scale", folder)
        edit(scale / "kernel.cl", "out[i] =", f"{statement} out[i] =")
        env = REAL | {"REPLAYER": str(REPLAYER), "TRIES": str(folder / "tries")}
        env = os.environ | env | dict.fromkeys(switches, "1")
        text = subprocess.check_output([clprof, "inspect", scale, "--format=json"], env=env)
        [kernel] = json.loads(text)["kernels"]
        return kernel, (folder / "tries").read_text().split()

    return run


def test_the_second_try_gives_the_figures_and_says_what_the_kernel_expects(inspect):
    kernel, tries = inspect(FENCE, "IS_NVIDIA")
    assert tries == ["plain", "in_step"]
    assert (kernel["instrumented_output"], kernel["global_bytes"]) == ("exact", 8192)
    assert "The kernel expects them to run in step" in kernel["notes"][0]


@pytest.mark.parametrize(
    "statement, switches, expected",
    [
        (FENCE, ["IS_NVIDIA", "IS_BROKEN"], ["plain", "in_step"]),
        ("", ["IS_NVIDIA"], ["plain"]),
        (FENCE, [], ["plain"]),
    ],
    ids=["it crashes again", "no fence", "another vendor"],
)
def test_otherwise_the_crash_is_reported(inspect, statement, switches, expected):
    kernel, tries = inspect(statement, *switches)
    assert (tries, kernel["notes"][0], kernel["global_bytes"]) == (expected, CRASHED, None)
    assert kernel["time_ns"] > 0
