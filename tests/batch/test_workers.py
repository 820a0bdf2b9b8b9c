"""Real local workers and a real Dask cluster: kills, interruptions and losses."""

import json
import os
import random
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import combinations

import pytest

import melo_core
from melo_core.batch import cluster
from melo_core.report.spreadsheet import cell
from tests.batch.support import Probe, short_structures
from tests.cli.support import (
    batch_arguments,
    finished,
    line_count,
    melo,
    rows_of,
    run,
    started,
    wait_for,
)

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")]

USUAL = [("open", "closed"), ("closed", "open"), ("open", "open")] * 20
# The first task takes up to half of the list, and must end before the gate for there to be any rows.
GATED = [*USUAL, *USUAL, ("gate", "closed"), *USUAL[:20]]
DEADLY = [*USUAL[:3], ("deadly", "open"), *USUAL]


@pytest.fixture
def probe(tmp_path):
    short_structures(tmp_path / "structures", "gate", "deadly")
    probe = Probe(tmp_path / "probe")
    yield probe
    probe.gate.unlink(missing_ok=True)


@contextmanager
def held_at_the_gate(tmp_path, probe, *flags):
    """A run that has written rows but cannot end, and the ID of the worker that holds it up."""
    probe.gate.touch()
    with started(*batch_arguments(tmp_path, GATED), *flags, env=probe.env, start_new_session=True) as process:
        wait_for(lambda: probe.events("waiting") or process.poll() is not None)
        assert process.poll() is None, finished(process)
        ((_, worker),) = probe.events("waiting")
        wait_for(lambda: line_count(tmp_path / "results.csv") > 1)
        yield process, worker


def assert_complete(tmp_path, pairs):
    def sps(a, b):
        return cell(melo_core.compare(*(melo_core.read(tmp_path / "structures" / f"{x}.pdb") for x in (a, b))).sps)

    expected = {pair: sps(*pair) for pair in set(pairs)}
    rows = sorted((int(row["number"]), row["a"], row["b"], row["sps"]) for row in rows_of(tmp_path / "results.csv"))
    assert rows == [(number, *pair, expected[pair]) for number, pair in enumerate(pairs, start=1)]
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_stopped_run_leaves_no_process_and_resumes(tmp_path, probe, capsys, in_process, name):
    table = tmp_path / "results.csv"
    with held_at_the_gate(tmp_path, probe, "--jobs", 2) as (process, _):
        send = os.killpg if name == "SIGINT" else os.kill  # Ctrl-C reaches the workers too
        send(process.pid, getattr(signal, name))
        status, _, err = finished(process)
    if name != "SIGKILL":
        assert (status, err.count("\n"), "resumes" in err) == (130, 1, True)
    kept = table.read_bytes().rpartition(b"\n")[0]
    assert 0 < kept.count(b"\n") < len(GATED)
    assert melo(capsys, *batch_arguments(tmp_path, GATED), "--jobs", 1)[0] == 0
    assert table.read_bytes().startswith(kept)
    assert_complete(tmp_path, GATED)


def test_a_second_run_is_refused_and_a_killed_worker_is_replaced(tmp_path, probe, capsys):
    with held_at_the_gate(tmp_path, probe, "--jobs", 1) as (process, worker):
        (tmp_path / "link.csv").symlink_to("results.csv")
        status, _, err = melo(capsys, *batch_arguments(tmp_path, GATED), "--out", tmp_path / "link.csv")
        assert (status, "Another melo run" in err) == (1, True)
        os.kill(worker, signal.SIGKILL)
        probe.gate.unlink()
        assert finished(process)[0] == 0
    assert_complete(tmp_path, GATED)


def assert_fails_alone(tmp_path, probe):
    rows = rows_of(tmp_path / "results.csv")
    assert len(rows) == len(DEADLY)
    assert [(row["a"], "died" in row["error"]) for row in rows if row["error"]] == [("deadly", True)]
    assert len(probe.events("died")) == 2


def test_a_pair_that_kills_workers_fails_alone(tmp_path, probe):
    assert run(*batch_arguments(tmp_path, DEADLY), "--jobs", 1, env=probe.env)[0] == 1
    assert_fails_alone(tmp_path, probe)


def test_workers_that_cannot_start_end_the_run_and_blame_no_pair(tmp_path, probe):
    probe.gate.with_name("no_start").touch()
    status, _, err = run(*batch_arguments(tmp_path, USUAL), "--jobs", 1, env=probe.env)
    assert (status, err.count("\n"), "as they start" in err) == (1, 1, True), err
    assert rows_of(tmp_path / "results.csv") == []


def shuffled_pairs(tmp_path):
    names = [f"s{number}" for number in range(12)]
    short_structures(tmp_path / "structures", *names)
    pairs = list(combinations(names, 2))
    return names, random.Random(0).sample(pairs, len(pairs))


def assert_described_once(probe, names):
    assert sorted(name for name, _ in probe.events("described")) == sorted(names)
    assert len(probe.events("read")) == len(names)
    assert len({worker for _, worker in probe.events("pair")}) == 2


def test_two_workers_read_and_describe_each_structure_once(tmp_path, probe):
    names, pairs = shuffled_pairs(tmp_path)
    env = probe.env | {"OPENBLAS_NUM_THREADS": "4"}
    assert run(*batch_arguments(tmp_path, pairs), "--jobs", 2, env=env)[0] == 0
    assert_described_once(probe, names)
    assert {threads for threads, _ in probe.events("pair")} == {"1"}


@pytest.fixture
def dask(tmp_path, probe, request):
    """The address and process of a scheduler with two or more workers, on loopback only and in their own folder."""
    distributed = pytest.importorskip("distributed")
    home, announcement = tmp_path / "cluster", tmp_path / "cluster" / "scheduler.json"
    home.mkdir()
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    env = probe.env | {"DASK_TEMPORARY_DIRECTORY": str(home)}
    quiet = {"module": "dask", "cwd": home, "env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with ExitStack() as running:
        scheduler = running.enter_context(
            started("scheduler", *loopback, "--port", 0, "--scheduler-file", announcement, **quiet)
        )
        wait_for(lambda: announcement.exists() and announcement.read_text().rstrip()[-2:] == "\n}")
        address = json.loads(announcement.read_text())["address"]
        count = getattr(request, "param", 2)
        for _ in range(count):
            running.enter_context(started("worker", address, *loopback, "--nthreads", 1, "--no-nanny", **quiet))
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)
        yield address, scheduler


def test_a_cluster_does_the_same_job_and_survives_losses(tmp_path, probe, dask, capsys, monkeypatch, in_process):
    address, scheduler = dask
    table = tmp_path / "results.csv"
    names, pairs = shuffled_pairs(tmp_path)
    batch_arguments(tmp_path, pairs)
    monkeypatch.chdir(tmp_path)
    relative = ["batch", "list.csv", "--structures", "structures", "--out"]
    assert melo(capsys, *relative, "cluster.csv", "--scheduler", address)[0] == 0
    assert_described_once(probe, names)
    assert melo(capsys, *relative, "local.csv", "--jobs", 1)[0] == 0
    on_cluster, local = (sorted((tmp_path / name).read_text().splitlines()) for name in ("cluster.csv", "local.csv"))
    assert on_cluster == local

    with held_at_the_gate(tmp_path, probe, "--scheduler", address) as (process, worker):
        os.kill(worker, signal.SIGKILL)
        probe.gate.unlink()
        assert finished(process)[0] == 0
    assert_complete(tmp_path, GATED)

    table.unlink()
    probe.log.write_text("")
    with held_at_the_gate(tmp_path, probe, "--scheduler", address) as (process, _):
        scheduler.kill()
        status, _, err = finished(process)
    assert (status, err.count("\n"), "Lost the Dask scheduler" in err) == (1, 1, True), err
    assert melo(capsys, *batch_arguments(tmp_path, GATED), "--jobs", 1)[0] == 0
    assert_complete(tmp_path, GATED)


@pytest.mark.parametrize("dask", [3], indirect=True)
def test_a_deadly_pair_costs_a_cluster_two_workers_and_a_run_ends_with_the_last(
    tmp_path, probe, dask, capsys, monkeypatch
):
    arguments = [*batch_arguments(tmp_path, DEADLY), "--scheduler", dask[0]]
    assert melo(capsys, *arguments)[0] == 1
    assert_fails_alone(tmp_path, probe)

    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 1)
    status, _, err = melo(capsys, *arguments)
    assert (status, "lost all its workers" in err, len(probe.events("died"))) == (1, True, 3), err
    assert len(rows_of(tmp_path / "results.csv")) == len(DEADLY) - 1


def test_an_absent_scheduler_is_one_line(tmp_path, probe, capsys, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status, _, err = melo(capsys, *batch_arguments(tmp_path, USUAL), "--scheduler", address)
    assert (status, err.count("\n"), f"Cannot reach a Dask scheduler at {address}" in err) == (1, 1, True), err
