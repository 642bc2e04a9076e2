"""Where clprof export writes, and what it leaves when it fails. Sanitizers: asan tsan"""

import os
import pty
import resource
import select
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing

import pytest
from support import perfetto
from support.build import CLPROF, SANITIZE, clprof
from support.generate import TraceBuilder, random_trace


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return random_trace(tmp_path_factory.mktemp("trace") / "app.clprof", seed=3, steps=500)


@pytest.fixture
def trace(original, tmp_path):
    return shutil.copy(original, tmp_path / "app.clprof")


def many_calls(path, count, name="clFlush"):
    with TraceBuilder(path) as trace:
        trace.database.execute(
            """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
               INSERT INTO call (id, thread_id, name_id, start_ns, duration_ns, waits)
               SELECT i, 1, ?, 100 * i, 50, 0 FROM n""",
            (count, trace.name(name, "other")),
        )
    return path


def test_the_default_is_beside_the_newest_trace_whatever_its_name(trace, tmp_path):
    odd = trace.rename(tmp_path / os.fsdecode(b'a "b"\n\x1b\xff\xf0\x9f\x9a\x80.clprof'))
    result = clprof("export", cwd=tmp_path)
    assert result.stdout == "" and "\x1b" not in result.stderr
    assert "ui.perfetto.dev" in result.stderr
    assert set(tmp_path.iterdir()) == {odd, odd.with_suffix(".json")}
    perfetto.assert_same_slices(perfetto.read(odd.with_suffix(".json")), perfetto.expected(odd)[0])


def test_a_file_its_compressed_form_and_standard_output_agree(trace, tmp_path):
    clprof("export", trace, "-o", tmp_path / "out.json")
    clprof("export", trace, "-o", tmp_path / "out.json.gz")
    document = perfetto.read(tmp_path / "out.json")
    assert perfetto.read(tmp_path / "out.json.gz") == document
    for name in ("-", "/dev/stdout"):
        assert perfetto.parse(clprof("export", trace, "-o", name).stdout.encode()) == document


def test_no_calls_and_a_range_keep_whole_commands_that_touch_it(trace):
    options = ["--no-calls", "--from", "200us", "--to", "0.6ms"]
    document = perfetto.parse(clprof("export", trace, "-o", "-", *options).stdout.encode())
    slices, _ = perfetto.expected(trace, 200_000, 600_000, calls=False)
    assert 0 < slices.total() < perfetto.expected(trace, calls=False)[0].total()
    perfetto.assert_same_slices(document, slices)


def test_a_trace_large_enough_for_several_threads_is_written_once_and_whole(tmp_path):
    trace = random_trace(tmp_path / "app.clprof", seed=4, steps=12_000)
    clprof("export", trace, "-o", tmp_path / "out.gz")
    document = perfetto.read(tmp_path / "out.gz")
    slices, flows = perfetto.expected(trace)
    perfetto.assert_same_slices(document, slices)
    ids = Counter(event["id"] for event in perfetto.events(document, "s"))
    assert len(ids) == ids.total() == flows.total()
    if not SANITIZE:
        perfetto.assert_faithful(tmp_path / "out.gz", trace)


def test_a_replaced_file_keeps_its_mode_and_its_link(trace, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    clprof("export", trace, "-o", link)
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert perfetto.read(target)["metadata"]["command"] == "./app"


@pytest.mark.parametrize("make", [None, os.link, os.symlink, shutil.copy])
def test_it_never_overwrites_a_trace(trace, tmp_path, make):
    before, target = trace.read_bytes(), tmp_path / "out.json" if make else trace
    if make:
        make(trace, target)
    assert "will not" in clprof("export", trace, "-o", target, status=1).stderr
    assert target.read_bytes() == before


def test_it_never_appends_to_the_trace_through_standard_output(trace):
    before = trace.read_bytes()
    with trace.open("ab") as output:
        result = subprocess.run([CLPROF, "export", trace, "-o", "-"], stdout=output)
    assert result.returncode == 1 and trace.read_bytes() == before


@pytest.mark.parametrize(
    ("target", "cause"),
    [("no/out.json", "No such file"), (".", "Is a directory"), ("/dev/full", "No space left")],
)
def test_an_output_that_cannot_be_written_is_named_with_the_cause(trace, tmp_path, target, cause):
    result = clprof("export", trace, "-o", target, status=1, cwd=tmp_path)
    assert f"cannot write {target}: {cause}" in result.stderr


@pytest.mark.parametrize("options", [["--from", "5"], ["--from=2s", "--to=1s"], ["-o", ""]])
def test_misuse_writes_nothing(trace, tmp_path, options):
    clprof("export", trace, *options, status=2)
    assert list(tmp_path.iterdir()) == [trace]


def assert_untouched(old):
    assert old.read_text() == "old"
    assert {path.name for path in old.parent.iterdir()} == {"app.clprof", old.name}


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "app.json"
    path.write_text("old")
    return path


def test_a_failed_write_leaves_the_old_file(trace, old):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "File too large" in clprof("export", trace, status=1, preexec_fn=limit).stderr
    assert_untouched(old)


@pytest.mark.parametrize("damage", ["duration_ns = -5", "arguments = x'5f7f'"])
def test_a_corrupt_row_leaves_the_old_file(tmp_path, old, damage):
    trace = many_calls(tmp_path / "app.clprof", 40_000)
    with closing(sqlite3.connect(trace)) as database, database:
        database.execute(f"UPDATE call SET {damage} WHERE id = 30000")
    assert "app.clprof is corrupt" in clprof("export", trace, status=1).stderr
    assert_untouched(old)


@pytest.fixture
def huge(tmp_path):
    """Small on disk, but its export is 4 GB, which takes long enough to be interrupted."""
    return many_calls(tmp_path / "app.clprof", 40_000, "x" * 100_000)


def stop_while_writing(process):
    """Freezes the export once it has written some, so that a signal finds it unfinished."""
    while True:
        process.send_signal(signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        with open(f"/proc/{process.pid}/io") as counts:
            if int(counts.read().split()[3]) > 1_000_000:
                return
        process.send_signal(signal.SIGCONT)
        time.sleep(0.002)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_export_leaves_the_old_file(huge, old, number):
    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([CLPROF, "export", huge], preexec_fn=heed_interrupts) as process:
        stop_while_writing(process)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == -number
    if number == signal.SIGKILL:
        assert old.read_text() == "old"  # a hidden file stays where O_TMPFILE is missing
    else:
        assert_untouched(old)


@pytest.mark.skipif(bool(SANITIZE), reason="too slow under a sanitizer; the plain build runs it")
def test_a_long_export_shows_progress_and_says_how_to_make_it_smaller(huge):
    terminal, its_end = pty.openpty()
    command = [CLPROF, "export", huge, "-o", "-", "--to", "0.8ms"]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=its_end) as process:
        process.stdout.read(1)
        time.sleep(0.4)  # the bar shows only for work that lasts
        while process.stdout.read(1 << 20):
            # On a slow machine the bar would fill a terminal that nobody reads.
            if select.select([terminal], [], [], 0)[0]:
                shown += os.read(terminal, 65536)
    os.write(its_end, b"the end")
    while not shown.endswith(b"the end"):
        shown += os.read(terminal, 65536)
    os.close(terminal)
    os.close(its_end)
    assert process.returncode == 0
    for words in ("\rExporting [", "too large for the web UI", "--from", "--to", "--no-calls"):
        assert words in shown.decode()


def test_a_closed_pipe_ends_it_quietly(huge):
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    with subprocess.Popen([CLPROF, "export", huge, "-o", "-"], **pipes) as process:
        assert process.stdout.read(2) == b'{"'
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE
