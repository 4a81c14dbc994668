import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie.graph import text_ids
from coterie.graph.ids import number_ids
from coterie.graph.text_ids import as_integers, number_texts
from coterie.runtime.threads import Team

INT64 = st.integers(-(2**63), 2**63 - 1)


def assert_numbered(numbering, ids):
    nodes, positions = numbering
    assert nodes.tolist() == sorted(set(ids))
    assert nodes[positions].tolist() == ids


@given(st.lists(st.lists(INT64 | st.integers(-2, 9)) | st.lists(st.integers(0, 9))))
def test_integers(chunks):
    arrays = [np.array(chunk, np.int64) for chunk in chunks]
    assert_numbered(number_ids(arrays, Team(3)), [i for chunk in chunks for i in chunk])


@pytest.mark.parametrize("spread", [1, 3, 2**40])
def test_many_integers(spread):
    ids = np.random.default_rng(0).integers(-5000, 5000, 100_000) * spread
    assert_numbered(number_ids(np.split(ids, 10), Team(3)), ids.tolist())


@given(st.lists(st.lists(st.text(max_size=20), min_size=1), min_size=1))
def test_texts(chunks):
    arrays = [pa.array(["sliced off", *chunk])[1:] for chunk in chunks]
    assert_numbered(number_texts(arrays, Team(3)), [text for chunk in chunks for text in chunk])


def test_texts_whose_hashes_collide_stay_apart(monkeypatch):
    hash_chunks = text_ids._hash_chunks

    def collide_at_first(chunks, salt, team):
        return [hashes * bool(salt) for hashes in hash_chunks(chunks, salt, team)]

    monkeypatch.setattr(text_ids, "_hash_chunks", collide_at_first)
    assert_numbered(number_texts([pa.array(["b", "a", "b"])], Team(1)), ["b", "a", "b"])


@given(st.text("0123456789-+x. ", max_size=4) | st.integers(-(2**65), 2**65).map(str))
def test_text_is_an_integer_only_if_it_prints_back_the_same(text):
    digits = text.removeprefix("-")
    is_integer = digits.isdecimal() and str(int(text)) == text and int(digits) < 2**63
    found = as_integers(pa.array([text]))
    assert (found.tolist() == [int(text)]) if is_integer else found is None


@given(st.permutations([2, 1.5, "b", "a", (1, "x"), (1, 2), frozenset("ab"), frozenset("c")]))
def test_mixed_names_have_one_order(names):
    expected = [1.5, 2, "a", "b", (1, 2), (1, "x"), frozenset("ab"), frozenset("c")]
    assert number_ids([list(names)], Team(1))[0].tolist() == expected
