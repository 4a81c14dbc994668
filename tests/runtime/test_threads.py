import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coterie as ct
from coterie.runtime.arrays import offsets_of
from coterie.runtime.threads import Team


@given(st.lists(st.integers(0, 10**7), max_size=40), st.integers(1, 9))
def test_slices_cover_the_range_once(costs, size):
    for work in (sum(costs), offsets_of(np.array(costs, np.int64))):
        slices = Team(size).slices(len(costs), work)
        assert [i for first, last in slices for i in range(first, last)] == list(range(len(costs)))


def test_workers_run_together_and_results_keep_their_order():
    everyone = threading.Barrier(3, timeout=60)
    done = Team(3).map(lambda worker, item: (everyone.wait(), worker, item), "abc")
    assert sorted(worker for _, worker, _ in done) == [0, 1, 2]
    assert [item for *_, item in done] == list("abc")


@pytest.mark.parametrize("failing", [0, 1])
def test_an_interrupt_stops_the_other_workers_own_work(failing):
    team, both = Team(2), threading.Barrier(2, timeout=60)

    def task(worker, _):
        both.wait()
        if worker == failing:
            raise KeyboardInterrupt
        inner = team.solo()
        for _ in range(60_000):
            inner.check()
            time.sleep(0.001)
        never_stopped.append(worker)

    never_stopped = []
    with pytest.raises(KeyboardInterrupt):
        team.map(task, range(2))
    assert not never_stopped


def solve(seed):
    graph, _ = ct.generators.planted_partition(20_000, 100, threads=2)
    return ct.leiden(graph, seed=seed, threads=2)


def test_calls_are_safe_from_several_threads():
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(solve, range(4))) == [solve(seed) for seed in range(4)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_are_safe_after_a_fork():
    expected = solve(0)
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(solve, [0]).get(timeout=120) == expected
