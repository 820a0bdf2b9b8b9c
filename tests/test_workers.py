"""The pool of worker processes. The batch's tests kill and interrupt its parent."""

import os
import sys
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import partial

import pytest

from melo_core.base import workers
from melo_core.base.errors import MeloError


@pytest.mark.slow
def test_results_come_in_order_from_one_thread_each_and_few_jobs_wait(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    taken = []

    def jobs():
        for number in range(20):
            taken.append(number)
            yield number, lambda number=number: (number**2, os.getpid(), os.environ["OPENBLAS_NUM_THREADS"])

    for expected, (number, (square, process, threads)) in enumerate(workers.run_in_order(jobs(), 2)):
        assert (number, square, threads) == (expected, expected**2, "1")
        assert process != os.getpid()
        assert len(taken) <= number + 5
    assert number == 19


@pytest.mark.slow
def test_a_killed_worker_is_one_clear_error():
    with pytest.raises(MeloError, match="worker process was killed"):
        list(workers.run_in_order([("deadly", partial(os._exit, 1))], 2))


@pytest.mark.slow
def test_a_job_for_a_dead_pool_fails_in_its_future():
    with closing(workers.Pool(1)) as pool:
        assert isinstance(pool.submit(partial(os._exit, 1)).exception(), BrokenExecutor)
        assert isinstance(pool.submit(os.getpid).exception(), BrokenExecutor)


def test_one_worker_is_this_process():
    assert list(workers.run_in_order([("only", os.getpid)], 1)) == [("only", os.getpid())]


def test_without_loky_jobs_run_in_this_process(monkeypatch):
    monkeypatch.setitem(sys.modules, "loky", None)
    assert workers.core_count() == 1
    assert list(workers.run_in_order([("only", os.getpid)], 2)) == [("only", os.getpid())]
