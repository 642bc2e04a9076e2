"""Advice and diff for real programs on a real driver, where a busy machine cannot change them."""

import json

import pytest
from support.build import SOURCE, TEST_BIN, clprof
from support.drivers import REAL
from support.simulate import section
from support.terminal import on_terminal

pytestmark = pytest.mark.real_driver


def record(path, *command):
    return clprof("run", "-q", "-o", path, TEST_BIN / command[0], *command[1:], env=REAL).stdout


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("repeated-build", "clBuildProgram"),
        ("leak", "clCreateBuffer"),
        ("failed-call", "clSetKernelArg"),
    ],
)
def test_advice_names_the_line_and_leaves_the_twin_alone(tmp_path, rule, text):
    found = {}
    for version in ("slow", "fixed"):
        record(tmp_path / version, "twins", rule, version)
        found[version] = [r for r in section(tmp_path / version, "advice") if r["rule"] == rule]
    [row] = found["slow"]
    assert text in (SOURCE / "tests/advice/twins.c").read_text().splitlines()[row["line"] - 1]
    assert found["fixed"] == []


def test_the_summary_has_advice_and_fits_a_small_screen(tmp_path):
    command = ["run", "-o", tmp_path / "t", TEST_BIN / "twins", "failed-call", "slow"]
    output = on_terminal(80, 24, *command, NO_COLOR="1", **REAL)
    summary = output[output.index("Profile of ") :]
    assert "failed-call" in summary and "twins.c:" in summary
    assert len(summary.splitlines()) < 24


def test_both_versions_of_the_example_agree_and_diff_sees_the_waits_go(tmp_path):
    answers = [record(tmp_path / n, n, 30).split(", in ")[0] for n in ("heat", "heat-fixed")]
    assert answers[0] == answers[1] and not answers[0].startswith("0.000")
    text = clprof("diff", tmp_path / "heat", tmp_path / "heat-fixed", "--format", "json").stdout
    [waits] = [row for row in json.loads(text)["calls"] if row["name"] == "clFinish"]
    assert (waits["old_count"], waits["new_count"]) == (31, 1)
