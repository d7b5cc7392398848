import queue

import psutil
import pytest

import worker_tasks
from gridlens.core.errors import Cancelled
from gridlens.core.jobs.progress import map_ahead
from gridlens.core.jobs.worker import Job, Worker
from support import eventually


@pytest.fixture
def worker():
    made = Worker(lambda: None)
    yield made
    made.close()
    assert made.pid is None


def start(worker, task):
    heard = queue.SimpleQueue()
    job = worker.submit(Job("Test", task, heard.put, heard.put, heard.put))
    return job, lambda: heard.get(timeout=60)


def assert_still_works(worker):
    _, hear = start(worker, worker_tasks.modules)
    assert hear() == "early"
    assert hear() == (worker.pid, set())


@pytest.mark.parametrize("task", [worker_tasks.count_forever, worker_tasks.ignore_cancel])
def test_cancel_stops_any_job(worker, task):
    job, hear = start(worker, task)
    eventually(lambda: job.step)
    job.cancel()
    assert isinstance(hear(), Cancelled)
    assert_still_works(worker)


def test_a_killed_worker_costs_one_job(worker):
    job, hear = start(worker, worker_tasks.count_forever)
    eventually(lambda: (job.done, job.total) == (1, 2))
    psutil.Process(worker.pid).kill()
    assert "labels are safe" in str(hear())
    assert_still_works(worker)


def test_a_bug_in_a_job_is_reported(worker):
    assert "ZeroDivisionError" in str(start(worker, worker_tasks.divide_by_zero)[1]())
    assert_still_works(worker)


def test_mapping_keeps_order_and_runs_only_a_little_ahead():
    started = []
    results = map_ahead(lambda n: started.append(n) or n * 2, range(10_000))
    assert [next(results) for _ in range(3)] == [0, 2, 4]
    results.close()
    assert len(started) < 100
