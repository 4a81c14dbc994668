import numpy as np
import pytest

from coterie.generators.pairs import add_pair, has_pair, pair_key, pair_set, remove_pair
from coterie.runtime.kernels import kernel


@kernel
def toggle(pairs, source, target):
    key = pair_key(source, target, False)
    was_there = has_pair(pairs, key)
    if was_there:
        remove_pair(pairs, key)
    else:
        add_pair(pairs, key)
    return was_there


@pytest.mark.parametrize("capacity", [0, 4, 40])
def test_it_acts_as_a_set_even_when_its_buckets_overflow(capacity):
    pairs, expected = pair_set(capacity), set()
    room = 7 * len(pairs)
    for source, target in np.random.default_rng(0).integers(20, size=(20_000, 2)).tolist():
        pair = frozenset((source, target))
        if pair in expected or len(expected) < room:
            assert toggle(pairs, source, target) == (pair in expected)
            expected ^= {pair}
