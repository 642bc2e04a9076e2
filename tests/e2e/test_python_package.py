"""The Python package: from the sources, and as a wheel in an environment of its own."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.build import CLPROF, SOURCE, cache_value, clprof, query
from support.drivers import FAKE, REAL
from support.pythons import PYTHONS, script
from support.recording import plain, record, unsanitized
from support.server import launches, serve

pytestmark = unsanitized
PACKAGE = SOURCE / "share/python"
WITH_PACKAGE = {"PYTHONPATH": str(PACKAGE), "PYTHONDONTWRITEBYTECODE": "1"}


def test_the_wheel_runs_the_manuals_example(tmp_path):
    pytest.importorskip("pandas")
    pip = SOURCE / "build/venv/bin/pip"
    if not pip.exists():
        pytest.skip("the wheel is built in build/venv: run 'share/scripts/check install'")
    env = os.environ | REAL | {"PATH": f"{CLPROF.parent}:{tmp_path}/env/bin:{os.defpath}"}
    env.pop("PYTHONPATH", None)

    def run(*words):
        return subprocess.check_output(words, cwd=tmp_path, env=env, text=True)

    run(pip, "wheel", "--no-index", "--no-build-isolation", PACKAGE)
    wheel = f"clprof-{cache_value('CMAKE_PROJECT_VERSION')}-py3-none-any.whl"
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "env")
    run(pip, "--python", "env/bin/python", "install", "--no-index", "--ignore-installed", wheel)
    assert list(tmp_path.glob("env/lib/*/site-packages/clprof/py.typed"))

    manual = (SOURCE / "docs/python.md").read_text()
    program, reader, output = re.findall(r"```\w*\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "app.py").write_text(program)
    run("python3", "app.py")
    run(*re.search("Record it with `(.*?)`", manual)[1].split())
    assert run("python3", "-c", reader) == output


FORMS = """
import asyncio, clprof
@clprof.range
def bare(x):
    "kept"
    return x + 1
@clprof.range("generator")
def count():
    try:
        yield (yield 1)
    except KeyError:
        yield "caught"
    return "end"
@clprof.range("coroutine")
async def task(n):
    await asyncio.sleep(0)
    return n
async def both():
    return await asyncio.gather(task(1), task(2))
try:
    with clprof.range("größe \\udcff"), clprof.range("inner"):
        print(bare(1), bare.__doc__)
        raise KeyError
except KeyError:
    pass
numbers = count()
print(next(numbers), numbers.send(5), numbers.throw(KeyError), list(numbers), asyncio.run(both()))
clprof.stop()
bare(2)
clprof.start()
with clprof.range("last"):
    binding.finish()
"""


@pytest.mark.parametrize("python", PYTHONS)
def test_every_form_of_range_is_recorded_and_changes_nothing(tmp_path, python):
    command, env = [python, script(tmp_path, FORMS)], FAKE | WITH_PACKAGE
    run, alone = record(tmp_path, command, env), plain(tmp_path, command, env)
    assert run.stdout == alone.stdout == "2 kept\n1 5 caught [] [1, 2]\n"
    assert run.query(
        """SELECT text, depth, count(end_ns) FROM named_range JOIN name ON name.id = name_id
           GROUP BY 1, 2 ORDER BY min(start_ns)"""
    ) == [
        ("größe ?", 0, 1),
        ("inner", 1, 1),
        ("bare", 2, 1),
        ("generator", 0, 4),
        ("coroutine", 0, 4),
        ("last", 0, 1),
    ]


SERVER = """import sys, numpy, pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
values = pyopencl.array.to_device(queue, numpy.ones(1000, numpy.float32))
line = "1"
while line:
    for _ in range(int(line)):
        (2 * values).get()
    print("saw done ", flush=True)
    line = sys.stdin.readline()
"""


def test_a_pyopencl_server_is_recorded_in_windows(tmp_path):
    with serve(tmp_path, "--paused", command=[sys.executable, "-c", SERVER], driver=REAL) as server:
        server.await_collector()
        for count in 3, 4:
            server.ask("300")
            server.control("start")
            server.ask(str(count))
            server.control("stop")
        server.control("finish")
        assert launches(server.run) == {"axpb": 7}
        assert server.run.scalar("SELECT count(*) FROM memory") < 20
        server.ask("1")
        server.end(0)


@pytest.fixture
def package(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return __import__("clprof")


def test_a_trace_gives_what_sqlite_and_the_command_give(tmp_path, package, monkeypatch):
    run = record(tmp_path, "open launch=5 finish sleep=20 launch read=64")
    monkeypatch.chdir(tmp_path)
    path = run.trace.rename("-odd ?#%41 name.clprof")
    with package.open(path, command=CLPROF) as trace:
        assert len(trace.views) > 15
        for name in trace.views:
            rows = [tuple(row.values()) for row in trace.view(name)]
            assert rows == query(path, f"SELECT * FROM {name}")
        assert trace.report() == json.loads(clprof("report", "--format=json", "--", path).stdout)
        [last] = trace.query("SELECT max(start_ns) AS ns FROM commands WHERE kind = ?", "kernel")
        assert trace.section("kernels", from_ns=last["ns"])[0]["count"] == 1
        assert trace.section("kernels", kernel="-none") == []


def test_failures_name_their_cause(tmp_path, package):
    def message(action, *arguments, **options):
        with pytest.raises(package.Error) as caught:
            action(*arguments, **options)
        return str(caught.value)

    (tmp_path / "text").write_text("words " * 100)
    (tmp_path / "empty").touch()
    assert "no such file" in message(package.open, tmp_path / "missing")
    assert "not a database" in message(package.open, tmp_path / "text")
    assert "not a clprof trace" in message(package.open, tmp_path / "empty")
    path = record(tmp_path, "open").trace
    with package.open(path, command=CLPROF) as trace:
        assert "commands" in message(trace.view, "command; DROP TABLE call")
        assert "readonly" in message(trace.query, "DELETE FROM call")
        assert "kernels" in message(trace.section, "kernel")
        assert "has no ranges" in message(trace.report, range="solve")
    with package.open(path, command=tmp_path / "absent") as trace:
        assert "PATH" in message(trace.report)
