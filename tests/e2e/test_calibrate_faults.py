"""`clprof calibrate` on the fake driver, which runs no kernel and moves no data, and calibrations
in the report. Sanitizers: asan"""

import json
import re

import pytest
from support.build import SOURCE, clprof
from support.drivers import FAKE, NO_DRIVER, fake
from support.generate import TraceBuilder


def calibrate(driver, *options):
    result = clprof("calibrate", "--format", "json", *options, env=driver, status=1)
    return json.loads(result.stdout)["devices"]


def test_devices_are_numbered_as_doctor_numbers_them():
    driver = fake("platforms=2 devices=3")
    listed = re.findall(r"Device (\d+): (.*) \(", clprof("doctor", env=driver).stdout)
    assert len(listed) == 6
    assert [(str(device["number"]), device["name"]) for device in calibrate(driver)] == listed
    [device] = calibrate(driver, "--device", 5)
    assert (str(device["number"]), device["name"]) == listed[5]


def test_failed_probes_are_named_and_leave_no_figure_and_no_cache(tmp_path):
    [device] = calibrate(FAKE | {"XDG_CACHE_HOME": str(tmp_path)})
    assert device["failures"]["fp32"] == "clSetKernelArg failed with CL_INVALID_ARG_INDEX"
    assert device["failures"]["transfers"] == "a transfer lost its data"
    assert set(device["figures"].values()) == {None} and not any(device["curves"].values())
    assert device["cache_file"] is None and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("fault", ["no_profiling", "stamps=zero", "stamps=reversed"])
def test_without_real_times_the_hosts_clock_is_used(fault):
    assert calibrate(fake(fault))[0]["clock"] == "host"


def test_a_crash_is_named_and_the_next_device_is_still_tried():
    devices = calibrate(fake("devices=2 crash=clEnqueueMapBuffer"))
    assert [device["failures"]["transfers"][:17] for device in devices] == ["the probe crashed"] * 2


def test_a_driver_that_hangs_is_given_up():
    driver = fake("hang=clGetDeviceIDs") | {"CLPROF_CALIBRATE_TIMEOUT": "200ms"}
    result = clprof("calibrate", env=driver, status=1)
    assert "cannot list the devices: the driver made no progress for 200 ms" in result.stderr


def test_a_drivers_control_codes_do_not_reach_the_terminal():
    result = clprof("calibrate", env=fake("hostile"), status=1)
    assert "\\x1b[2J" in result.stdout and "\x1b" not in result.stdout + result.stderr
    assert "\x1b[2J" in calibrate(fake("hostile"))[0]["name"]


@pytest.mark.parametrize(
    ("driver", "options", "status", "message"),
    [
        (NO_DRIVER, "", 1, "there is no OpenCL device"),
        (fake("devices=2"), "--device 2", 2, "there is no device 2, only 0 to 1"),
        (FAKE, "--device -1", 2, "--device"),
        (FAKE, "--format csv", 2, "'csv' is not text or json"),
    ],
)
def test_what_cannot_be_done_is_refused(driver, options, status, message):
    result = clprof("calibrate", *options.split(), env=driver, status=status)
    assert message in result.stderr and result.stdout == ""


def add_calibration(trace, device_id, values):
    trace.add("calibration", device_id=device_id, measured_s=86400)
    for name, x_bytes, value in values:
        trace.add("calibration_value", device_id=device_id, name=name, x_bytes=x_bytes, value=value)


def report(path):
    return json.loads(clprof("report", path, "--format", "json").stdout)


def test_transfers_are_a_share_of_the_best_at_their_size_or_above(tmp_path):
    with TraceBuilder(tmp_path / "app.clprof") as trace:
        device, other = trace.device(), trace.device("Other")
        pinned = [("host_to_device_pinned", 1024, 40), ("host_to_device_pinned", 2**20, 10)]
        rest = [("host_to_device_pageable", 2**20, 4), ("device_to_device", 2**20, 100)]
        add_calibration(trace, device, pinned + rest)
        queue = trace.queue(device)
        write = dict(direction="host_to_device", host_memory="pageable")
        trace.command(queue, "transfer", "Write", 0, 1000, bytes=1000, **write)
        trace.command(queue, "transfer", "Write", 1000, 10**6, bytes=5 * 10**6, **write)
        copy = dict(direction="device_to_device", source_device_id=other)
        trace.command(queue, "transfer", "Copy", 2 * 10**6, 500, bytes=1000, **copy)
        trace.command(trace.queue(other), "transfer", "Write", 0, 100, bytes=1000, **write)
    sections = report(tmp_path / "app.clprof")
    shares = [(row["peak_gb_per_s"], row["peak_share"]) for row in sections["longest_transfers"]]
    assert shares == [(10, 0.5), (40, 0.025), (None, None), (None, None)]
    assert [row["peak_share"] for row in sections["transfer_sizes"]] == [0.025, 0.5, None, None]
    # The least time that both writes could take, over the time that they took.
    together = pytest.approx((1000 / 40 + 5 * 10**6 / 10) / (1000 + 10**6), rel=1e-5)
    assert [row["peak_share"] for row in sections["transfers"]] == [together, None, None]
    assert [row["peak_share"] for row in sections["transfer_memory"]] == [together, None]


def test_the_report_reads_a_traces_curves_and_the_manual_names_each_figure(tmp_path):
    lines = (SOURCE / "tests/data/calibration/h200.txt").read_text().splitlines()[2:-1]
    with TraceBuilder(tmp_path / "app.clprof") as trace:
        add_calibration(trace, trace.device(), map(str.split, lines))
    figures = {
        row["figure"]: row["value"] for row in report(tmp_path / "app.clprof")["calibration"]
    }
    assert (figures["local_banks"], figures["local_bank_bytes"]) == (32, 4)
    manual = (SOURCE / "docs/calibrate.md").read_text()
    names = {re.sub(r"cache_\d", "cache_N", name) for name in figures}
    names |= {line.split()[0] for line in lines}
    assert [name for name in names if f"`{name}`" not in manual and "_to_" not in name] == []


def test_forged_values_are_left_out_and_a_flat_curve_is_not_determined(tmp_path):
    forged = [("fp32_gflops", 0, -1), ("fp64_gflops", 0, 1e308), ("local_gb_per_s", 0, "text")]
    flat = [("latency", 1024 * i, 100) for i in range(-5, 500)]
    with TraceBuilder(tmp_path / "app.clprof") as trace:
        add_calibration(trace, trace.device(), forged + flat)
    rows = report(tmp_path / "app.clprof")["calibration"]
    assert [row["figure"] for row in rows if row["value"] is not None] == ["measured_s"]
    text = clprof("report", tmp_path / "app.clprof", "--section", "calibration").stdout
    assert re.search("Caches +not determined", text) and "1970-01-02" in text
