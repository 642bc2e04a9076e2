"""`clprof run --capture`: what is saved, and that the program does not notice."""

import os
import re
import resource
import shutil
import stat

import numpy as np
import pytest
from support.build import SOURCE, clprof, query
from support.captures import as_json, capture, described, edit, plain_output
from support.drivers import FAKE, REAL, fake, needing
from support.recording import scenario

CASES = "scale overlap total shift included linked"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    return folder, capture(folder, CASES)


def memory(folder, index, side, dtype=np.int32):
    return np.fromfile(folder / described(folder)["memories"][index][side]["path"], dtype)


def test_the_program_gets_the_same_results(recorded, tmp_path):
    assert recorded[1].stdout == plain_output(tmp_path, CASES)


@pytest.mark.parametrize("kernel", "scale overlap overlap.2 total shift add both".split())
def test_each_replays_exactly_somewhere_else(recorded, tmp_path, kernel):
    moved = shutil.copytree(recorded[0] / "t.clprof.captures" / kernel, tmp_path / "a b")
    assert as_json("replay", moved)["output"] == "exact"


def test_only_the_owner_can_read_them_and_the_user_is_told(recorded):
    folder, run = recorded
    paths = [folder / "t.clprof.captures", *(folder / "t.clprof.captures").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}
    assert "holds the program's data" in run.stderr
    assert not (folder / "t.clprof.captures/.drafts").exists()


def test_the_second_launch_is_kept_and_the_disturbed_ones_are_not_timed(recorded):
    folder = recorded[0]
    launches = query(
        folder / "t.clprof",
        """SELECT launch_number, timing, duration_ns FROM launches JOIN commands ON id = command_id
           WHERE kernel = 'scale' ORDER BY id""",
    )
    assert [row[:2] for row in launches] == list(enumerate(["captured"] * 2 + ["ok"] * 3, 1))
    description = described(folder / "t.clprof.captures/scale")
    times = sorted(row[2] for row in launches[2:])
    assert description["launch"] == 2
    assert (description["recorded"]["median_ns"], description["recorded"]["total_ns"]) == (
        times[1],
        sum(times),
    )
    assert described(folder / "t.clprof.captures/total")["launch"] == 1


def test_memory_that_is_shared_or_unchanged_is_stored_once(recorded):
    captures = recorded[0] / "t.clprof.captures"
    assert len(described(captures / "overlap")["memories"]) == 1
    assert len(described(captures / "overlap.2")["memories"]) == 1
    assert sorted(os.listdir(captures / "total/memory")) == ["0.before", "1.after", "1.before"]
    assert list(memory(captures / "total", 1, "after")[:32]) == list(
        np.arange(1024).reshape(32, 32).sum(1)
    )


def test_headers_are_those_of_the_build(recorded):
    folder = recorded[0] / "t.clprof.captures/add"
    assert (folder / "include/value.h").read_text() == "int value(void) { return 7; }\n"
    assert (folder / "options.txt").read_text() == "-I headers -DK=2\n"


def test_a_launch_can_be_chosen_by_its_number(tmp_path):
    capture(tmp_path, "scale bump", "--capture-launch", 4, glob="b*")
    assert os.listdir(tmp_path / "t.clprof.captures") == ["bump"]
    folder = tmp_path / "t.clprof.captures/bump"
    assert (memory(folder, 0, "before")[8], memory(folder, 0, "after")[8]) == (8 + 9, 8 + 12)
    assert as_json("replay", folder)["output"] == "exact"


def test_shared_memory_with_pointers_in_it(tmp_path):
    assert capture(tmp_path, "shared").stdout == plain_output(tmp_path, "shared")
    for kernel in "bump", "follow":
        assert as_json("replay", tmp_path / "t.clprof.captures" / kernel)["output"] == "exact"


@pytest.mark.real_driver
@pytest.mark.parametrize(
    ("case", "kernels"),
    [
        pytest.param("volume", "mix3", marks=needing("images")),
        pytest.param("unified", "address bump spin", marks=needing("usm")),
        pytest.param("intermediate", "set", marks=needing("il")),
    ],
)
def test_other_kinds_of_memory_and_code(tmp_path, case, kernels):
    assert capture(tmp_path, case).stdout == plain_output(tmp_path, case)
    folders = sorted((tmp_path / "t.clprof.captures").iterdir())
    assert [folder.name for folder in folders] == kernels.split()
    for folder in folders:
        assert any(m["before"] != m["after"] for m in described(folder)["memories"])
        assert as_json("replay", folder)["output"] == "exact"


def test_user_events_and_other_queues_neither_block_nor_spoil_it(tmp_path):
    assert capture(tmp_path, "gated").stdout == plain_output(tmp_path, "gated")
    folder = tmp_path / "t.clprof.captures"
    assert set(memory(folder / "bump", 0, "before")) == {9}
    assert set(memory(folder / "bump", 0, "after")) == {12}
    assert set(memory(folder / "spin", 0, "after", np.float32)) == {2}


def test_threads(tmp_path):
    assert capture(tmp_path, "threads").stdout == plain_output(tmp_path, "threads")
    assert as_json("replay", tmp_path / "t.clprof.captures/bump")["output"] == "exact"


def test_a_binary_replays(tmp_path):
    plain_output(tmp_path, "binary")
    capture(tmp_path, "binary")
    result = as_json("replay", tmp_path / "t.clprof.captures/bump")
    assert result["output"] == "exact" and "no source to edit" in result["notes"][-1]


def test_memory_use_does_not_grow_with_the_buffers(tmp_path):
    run = capture(tmp_path, "large", glob="bump", env={"SIZE": str(160 << 20)})
    assert int(re.search(r"growth (\d+)", run.stderr)[1]) < 80 << 20
    folder = tmp_path / "t.clprof.captures/bump"
    assert set(memory(folder, 0, "after")[1::4099]) == {4}
    shutil.rmtree(folder)


def capture_on_fake(folder, *options, **how):
    steps = scenario("open queue kernel launch=5 finish")
    return clprof("run", "-q", "-o", "t.clprof", *options, *steps, env=FAKE, cwd=folder, **how)


def test_a_buffer_is_known_though_its_handles_last_owner_is_destroyed_late(tmp_path):
    steps = scenario("open buffer=64 release_buffer buffer=128 use_buffer launch finish")
    options = "-q", "-o", "t.clprof", "--capture", "*"
    clprof("run", *options, *steps, env=fake("reuse late_destructor"), cwd=tmp_path)
    argument = described(tmp_path / "t.clprof.captures/scale")["arguments"][0]
    assert (argument["kind"], argument["size_bytes"]) == ("buffer", 128)


def test_a_launch_past_the_limit_is_skipped_and_recording_goes_on(tmp_path):
    run = capture_on_fake(tmp_path, "--capture", "*", "--capture-limit", "1KiB")
    assert "--capture-limit allows 1024" in run.stderr
    assert query(tmp_path / "t.clprof", "SELECT timing FROM commands") == [("ok",)] * 5
    assert not (tmp_path / "t.clprof.captures").exists()


def test_a_launch_that_cannot_be_written_is_skipped(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (24 << 20, 24 << 20))

    command = ["run", "-q", "-o", "t.clprof", "--capture", "bump", "/usr/bin/python3"]
    env = REAL | {"SIZE": str(32 << 20)}
    run = clprof(
        *command,
        SOURCE / "tests/programs/captured.py",
        "large",
        env=env,
        cwd=tmp_path,
        preexec_fn=limit,
    )
    assert "was not captured: cannot write its 33554432 bytes twice: File too large" in run.stderr
    assert query(tmp_path / "t.clprof", "SELECT timing FROM commands WHERE name = 'bump'") == [
        ("ok",)
    ]


def test_a_glob_that_matches_nothing_is_reported(tmp_path):
    assert "nothing was captured" in capture_on_fake(tmp_path, "--capture", "none").stderr
    assert "needs --capture" in capture_on_fake(tmp_path, "--capture-launch", 2, status=125).stderr


def test_a_new_recording_replaces_a_capture_but_keeps_edits(tmp_path):
    captures = tmp_path / "t.clprof.captures"
    for _ in range(2):
        capture_on_fake(tmp_path, "--capture", "*")
    [name] = os.listdir(captures)
    edit(captures / name / "kernel.cl", "{", "{ /* mine */")
    assert "had been edited" in capture_on_fake(tmp_path, "--capture", "*").stderr
    (captures / name / "faster.cl").write_text("mine")
    capture_on_fake(tmp_path, "--capture", "*")
    assert sorted(os.listdir(captures)) == [name, f"{name}.edited", f"{name}.edited2"]
    assert "mine" in (captures / f"{name}.edited/kernel.cl").read_text()


def test_a_capture_of_the_first_format_still_replays():
    assert as_json("replay", SOURCE / "tests/data/formats/capture-1")["output"] == "exact"
