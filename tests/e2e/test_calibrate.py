"""`clprof calibrate` on a real driver. What it measures depends on the machine and its load, so
nothing here is about speed."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.build import clprof, query
from support.drivers import CHOSEN_ICD, FAKE, REAL
from support.recording import scenario

pytestmark = pytest.mark.real_driver


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    env = REAL | {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("home") / "new/cache")}
    result = clprof("calibrate", "--device", 0, "--format", "json", env=env)
    [device] = json.loads(result.stdout)["devices"]
    return device, env


@pytest.fixture
def own_copy(calibrated, tmp_path):
    """A cache file that a test may spoil, and the environment that finds it."""
    device, env = calibrated
    shutil.copytree(env["XDG_CACHE_HOME"], tmp_path / "cache")
    path = tmp_path / "cache/clprof/calibration" / Path(device["cache_file"]).name
    return path, env | {"XDG_CACHE_HOME": str(tmp_path / "cache")}


def record(folder, env):
    trace = folder / "app.clprof"
    result = clprof("run", "-q", "-o", trace, *scenario("open write=4096 finish"), env=env)
    return json.loads(clprof("report", trace, "--format", "json").stdout), result.stderr


def test_every_probe_passes_its_check_and_gives_a_result(calibrated):
    device, env = calibrated
    assert device["failures"] == {}
    assert f"Device 0: {device['name']} ({device['type']}" in clprof("doctor", env=env).stdout
    for name in ("fp32_gflops", "launch_latency_ns", "launch_interval_ns"):
        assert device["figures"][name] > 0
    for space in ("global", "constant", "local"):
        assert device["figures"][f"{space}_gb_per_s"] > 0
    for name, points in device["curves"].items():
        assert len(points) >= 5 or name.endswith("_mapped"), name
    assert os.listdir(Path(device["cache_file"]).parent) == [Path(device["cache_file"]).name]


def test_a_later_trace_carries_the_results(calibrated, tmp_path):
    device, env = calibrated
    report, warnings = record(tmp_path, env)
    assert warnings == ""
    figures = {row["figure"]: row["value"] for row in report["calibration"]}
    for name, value in device["figures"].items():
        if not name.startswith(("cache_", "memory_latency", "local_bank")):
            assert figures[name] == value
    sql = "SELECT x_bytes, value FROM calibration_value WHERE name = ? ORDER BY x_bytes"
    for name, points in device["curves"].items():
        assert query(tmp_path / "app.clprof", sql, name) == [tuple(point) for point in points]
    assert report["transfers"][0]["peak_gb_per_s"] > 0


def test_another_device_does_not_get_them(calibrated, tmp_path):
    report, warnings = record(tmp_path, FAKE | {"XDG_CACHE_HOME": calibrated[1]["XDG_CACHE_HOME"]})
    assert (report["calibration"], report["transfers"][0]["peak_share"], warnings) == ([], None, "")


@pytest.mark.parametrize("fault", ["cut", "fifo", "folder"])
def test_a_damaged_cache_costs_a_recording_only_a_notice(own_copy, tmp_path, fault):
    path, env = own_copy
    text = path.read_bytes()
    path.unlink()
    {"cut": lambda p: p.write_bytes(text[:-9]), "fifo": os.mkfifo, "folder": os.mkdir}[fault](path)
    report, warnings = record(tmp_path, env)
    assert report["calibration"] == [] and report["transfers"]
    assert str(path) in warnings and "clprof calibrate" in warnings


@pytest.mark.skipif(bool(CHOSEN_ICD), reason="only PoCL can be made to miscompile")
def test_a_wrong_result_gives_no_figure_and_the_rest_is_shown_though_it_cannot_be_kept(tmp_path):
    (tmp_path / "file").touch()
    # The kernel then does less work than the host believes, as if a compiler had removed some.
    env = {"POCL_EXTRA_BUILD_FLAGS": "-DFLOATS=float2", "XDG_CACHE_HOME": str(tmp_path / "file")}
    result = clprof("calibrate", env=REAL | env | {"POCL_MEMORY_LIMIT": "1"}, status=1)
    assert "FP32 rate: a kernel gave a wrong result" in result.stderr
    assert f"not kept: cannot make the folder {tmp_path}/file/clprof" in result.stderr
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "FP32 not measured" in lines and "Latency against working set" in lines
    assert any(line.startswith("Global memory") and line.endswith("GB/s") for line in lines)
