import math
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

from coterie.runtime.deadline import Deadline
from coterie.runtime.highs import Program

NEVER = Deadline(None)
TRIANGLE = [[1, 1, 0], [0, 1, 1], [1, 0, 1]]


def knapsack(items, sacks, seed=0):
    random = np.random.default_rng(seed)
    weights = random.integers(1, 1000, (sacks, items))
    prices = weights.sum(axis=0) // sacks + random.integers(1, 100, items)
    program = Program(prices, maximise=True, integral=True)
    program.add_rows(weights, upper=weights.sum(axis=1) // 2)
    return program, prices, weights


@pytest.mark.parametrize("seed", range(3))
def test_optimum_equals_brute_force_and_nothing_is_printed(seed, capfd):
    program, prices, weights = knapsack(10, 3, seed)
    points = np.array(list(product([0, 1], repeat=10)))
    best = (points @ prices)[(points @ weights.T <= weights.sum(axis=1) // 2).all(axis=1)].max()
    values, bound, finished = program.solve(NEVER)
    assert (values.round() @ prices, bound, finished) == (best, pytest.approx(best), True)
    assert capfd.readouterr() == ("", "")


def test_a_relaxation_can_be_tightened_between_solves():
    program = Program([1, 1, 1], maximise=False)
    program.add_rows(TRIANGLE, lower=1)
    assert program.solve(NEVER).bound == pytest.approx(1.5)
    program.make_integral()
    assert program.solve(NEVER, start=[1, 1, 1]).bound == pytest.approx(2)
    program.set_bounds([0], 0, 0)
    assert program.solve(NEVER).values.tolist() == [0, 1, 1]
    program.add_rows([[0, 1, 1]], upper=1)
    assert program.solve(NEVER) == (None, math.inf, True)


def test_no_variables():
    values, bound, finished = Program([], maximise=True, integral=True).solve(NEVER)
    assert (values.size, bound, finished) == (0, 0, True)


def test_a_passed_deadline_claims_nothing():
    assert knapsack(10, 3)[0].solve(Deadline(0)) == (None, math.inf, False)


def test_running_out_of_time_leaves_a_valid_bound():
    program, prices, weights = knapsack(250, 30)
    lightest = weights.sum(axis=0).argsort()[:80]
    values, bound, finished = program.solve(Deadline(0.2))
    assert not finished
    assert bound >= prices[lightest].sum()
    assert values is None or bound >= values @ prices


def test_an_interrupt_stops_the_solver():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        knapsack(250, 30)[0].solve(NEVER, tick=interrupt)
    for thread in threading.enumerate():
        if thread.name == "coterie-highs":
            thread.join(60)
            assert not thread.is_alive()


def test_concurrent_solves_give_one_answer():
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda _: tuple(knapsack(14, 3)[0].solve(NEVER).values), range(3))
    assert len(set(answers)) == 1


def test_an_unknown_option_is_refused():
    with pytest.raises(RuntimeError, match="no_such_option"):
        Program([1], maximise=True, no_such_option=1)
