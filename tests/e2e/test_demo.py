"""The demo checks its own result; this checks that it says so."""

import re
import subprocess

from support.build import BUILD


def run_demo(**options):
    return subprocess.run([BUILD / "bin/clprof-demo"], capture_output=True, text=True, **options)


def test_the_demo_is_correct_from_both_kinds_of_memory():
    result = run_demo()
    assert result.returncode == 0, result.stderr
    assert re.findall(r"from (\w+) memory.*all correct", result.stdout) == ["pageable", "pinned"]


def test_without_a_device_the_demo_says_what_to_install(tmp_path):
    result = run_demo(env={"OCL_ICD_VENDORS": str(tmp_path)})
    assert result.returncode == 1
    assert "no OpenCL device" in result.stderr
