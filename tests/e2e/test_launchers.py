"""`clprof run` under Open MPI, MPICH and Slurm's variables. Ranks talk over the loopback interface
and shared memory only."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from itertools import pairwise

import pytest
from support.build import CLPROF, SOURCE, clprof, query, scalar
from support.drivers import FAKE
from support.job import merge, meta, notices
from support.recording import (
    CLOCK_TOLERANCE_NS,
    DEADLINE_S,
    SCENARIO,
    Run,
    default_signals,
    scenario,
)

LAUNCHERS = {
    "openmpi": (
        "mpirun.openmpi --allow-run-as-root --host localhost:4 --bind-to none --mca plm isolated "
        "--mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca osc sm "
        "--mca mpi_yield_when_idle 1 -n 4",
        "libmpi.so.40",
    ),
    "mpich": (
        "mpirun.mpich -launcher fork -hosts 127.0.0.1 -iface lo -genv UCX_TLS self,sm -n 4",
        "libmpich.so.12",
    ),
}
# Both launchers listen on every interface whatever they are told, so they get a network namespace
# that has only the loopback.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
UNEVEN = f'exec "{SCENARIO}" mute open launch=$((10 * (${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} + 1)))'


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    command, library = LAUNCHERS[request.param]
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    if subprocess.run([*OFFLINE, "true"]).returncode != 0:
        pytest.skip("no network namespace can be made here")
    return OFFLINE + command.split(), library


def launch(folder, launcher, *arguments, status=0):
    # Open MPI's socket must have a short path, which one in the test's folder is not.
    with Run(folder, [*launcher[0], CLPROF, "run", *arguments], FAKE | {"TMPDIR": "/tmp"}) as run:
        return run.wait(status)


def files(folder):
    return sorted(path.name for path in folder.iterdir())


def test_four_ranks_of_an_mpi_program_merge_in_the_order_of_their_barriers(tmp_path, launcher):
    program = [sys.executable, SOURCE / "tests/programs/with_mpi.py", launcher[1]]
    run = launch(tmp_path, launcher, "-q", "-o", "trace.%r.clprof", *program)
    assert files(run.cwd) == [f"trace.{rank}.clprof" for rank in range(4)]
    assert meta(run.cwd / "trace.3.clprof")["rank_count"] == 4
    job = merge(tmp_path / "job.clprof", *run.cwd.iterdir())
    # MPI's hardware probe may ask for the platforms too, before any turn.
    sql = """SELECT start_ns FROM calls JOIN processes p ON p.id = process_id
             WHERE name = 'clGetPlatformIDs' AND rank = ? ORDER BY start_ns"""
    starts = [query(job, sql, rank)[-3:] for rank in range(4)]
    turns_ns = [starts[rank][turn][0] for turn in range(3) for rank in range(4)]
    # A barrier can be quicker than two collectors' conversions of the clock agree.
    assert all(a < b + 2 * CLOCK_TOLERANCE_NS for a, b in pairwise(turns_ns)), turns_ns
    assert (meta(job)["clock_uncertainty_ns"], notices(job, "ranks")) == (0, [])


def test_without_a_name_each_rank_has_its_own_and_the_report_shows_the_load(tmp_path, launcher):
    run = launch(tmp_path, launcher, "sh", "-c", UNEVEN + " finish")
    assert files(run.cwd) == [f"sh.rank{rank}.clprof" for rank in range(4)]
    job = merge(tmp_path / "job.clprof", *run.cwd.iterdir())
    assert scalar(job, "SELECT count(*) FROM devices") == 1
    ranks = json.loads(clprof("report", job, "--format=json").stdout)["ranks"]
    assert [(row["rank"], row["commands"]) for row in ranks] == [(0, 10), (1, 20), (2, 30), (3, 40)]


def test_one_name_for_all_ranks_is_refused_with_the_remedy(tmp_path, launcher):
    run = launch(tmp_path, launcher, "-q", "-o", "t.clprof", "true", status=None)
    assert run.status != 0 and "put %r in the name" in run.stderr


def run_as(folder, variables, *options, status=0):
    steps = scenario("mute open launch finish")
    return clprof("run", "-q", *options, *steps, env=FAKE | variables, cwd=folder, status=status)


def task(rank, count=4):
    return {"SLURM_JOB_ID": "7", "SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(count)}


def test_a_second_job_gets_names_that_one_pattern_matches(tmp_path):
    for rank in (0, 1, 1, 0):
        run_as(tmp_path, task(rank))
    names = ["2.rank0", "2.rank1", "rank0", "rank1"]
    assert files(tmp_path) == [f"scenario.{name}.clprof" for name in names]


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({}, ""),
        (task(0, 1), ""),
        ({"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, ""),
        ({"SLURM_PROCID": "3"}, ".rank3"),
        (task(1) | {"OMPI_COMM_WORLD_RANK": "5"}, ".rank5"),
        (task(1) | {"PMIX_RANK": "1", "PMI_RANK": "6"}, ".rank6"),
        ({"PMI_RANK": "../x"}, ""),
    ],
    ids=["none", "one task", "batch script", "slurm", "mpirun in slurm", "mpich in slurm", "junk"],
)
def test_the_default_name_has_the_innermost_rank_among_several(tmp_path, variables, name):
    run_as(tmp_path, variables)
    assert files(tmp_path) == [f"scenario{name}.clprof"]


def test_a_rank_replaces_its_own_trace_but_not_that_of_one_that_was_quicker(tmp_path):
    run_as(tmp_path, task(0), "-o", "t.clprof")
    run_as(tmp_path, task(0), "-o", "t.clprof")
    before = (tmp_path / "t.clprof").read_bytes()
    assert "%r" in run_as(tmp_path, task(1), "-o", "t.clprof", status=125).stderr
    assert (files(tmp_path), (tmp_path / "t.clprof").read_bytes()) == (["t.clprof"], before)


def test_ranks_of_an_unknown_launcher_get_a_name_each(tmp_path):
    command = [CLPROF, "run", "-q", *scenario("mute open launch finish")]
    how = dict(cwd=tmp_path, env=os.environ | FAKE, preexec_fn=default_signals)
    with ExitStack() as stack:
        ranks = [stack.enter_context(subprocess.Popen(command, **how)) for _ in range(8)]
        assert [rank.wait(DEADLINE_S) for rank in ranks] == [0] * 8
    job = merge(tmp_path / "job.clprof", *tmp_path.iterdir())
    assert scalar(job, "SELECT count(DISTINCT pid) FROM processes") == 8
