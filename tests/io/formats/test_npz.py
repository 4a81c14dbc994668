import gzip
import io
import zipfile

import numpy as np
import pytest
from scipy import sparse

from coterie import InputError
from tests.graph.spelling import spell

SUFFIX = ".npz"
PATH = sparse.csr_array([[0, 2, 0], [2, 0, 1], [0, 1, 0]])


def saved(matrix, **changes):
    sparse.save_npz(original := io.BytesIO(), matrix)
    with np.load(io.BytesIO(original.getvalue())) as arrays:
        np.savez(changed := io.BytesIO(), **{**arrays, **changes})
    return changed.getvalue()


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia"])
def test_every_layout(load, format):
    assert spell(load(saved(PATH.asformat(format)))) == "0-1:2 1-2"


def test_the_rules_of_a_matrix_apply(load):
    assert spell(load(gzip.compress(saved(sparse.triu(PATH))), directed=True)) == "0>1:2 1>2"
    assert load(saved(PATH[:2])).sides.tolist() == [0, 0, 1, 1, 1]


def test_an_array_that_declares_more_than_it_holds(load):
    with (
        zipfile.ZipFile(file := io.BytesIO(), "w") as archive,
        archive.open("data.npy", "w") as npy,
    ):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(npy, header)
    with pytest.raises(InputError, match="declares more values than it holds"):
        load(file.getvalue())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 2\n", "cannot be read as a sparse matrix"),
        (saved(PATH, format="other"), "cannot be read as a sparse matrix"),
        (saved(PATH, data=np.array([{}] * 4)), "allow_pickle"),
        (saved(PATH, indices=[1, 0, 2, 99]), "index 99"),
        (saved(PATH.tobsr((1, 1)), indices=[1, 0, 2, 99]), "cannot be read as a sparse matrix"),
        (saved(PATH.tocoo(), shape=[2 * 10**9] * 2), "the limit is 10,000,000"),
        (saved(sparse.triu(PATH)), "not symmetric"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)
