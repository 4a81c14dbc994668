import numpy as np
import pytest

from coterie.runtime.kernels import kernel
from coterie.runtime.ranking import new_ranking, set_score, top_item, top_score


@kernel
def top_after(ranking, item, score):
    set_score(ranking, item, score)
    return top_item(ranking), top_score(ranking)


@pytest.mark.parametrize("n_items", [1, 2, 5, 8, 33])
def test_the_top_is_the_first_of_the_highest(n_items):
    random = np.random.default_rng(n_items)
    ranking, scores = new_ranking(n_items), np.full(n_items, -np.inf)
    for item in random.integers(n_items, size=300):
        scores[item] = random.choice([-np.inf, -1.5, 0, 2, 7])
        assert top_after(ranking, item, scores[item]) == (scores.argmax(), scores.max())
