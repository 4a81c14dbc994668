"""From a file to a graph in memory, for each way of writing the same edges."""

import numpy as np

import coterie as ct
from benchmarks import graphs, peers
from benchmarks.suite import Contender, Suite, Target

FORMS = ["integers", "64-bit ids", "names", "METIS"]


def written(job):
    """The graph's file in the case's form. An edge list has each edge once, in shuffled order."""
    form, matrix = job.options["form"], job.matrix
    path = job.folder / ("graph.metis" if form == "METIS" else f"{form}.txt")
    if not path.exists():
        part = path.with_suffix(".part")
        write_metis(matrix, part) if form == "METIS" else write_edges(matrix, form, part)
        part.replace(path)
    return path


def write_metis(matrix, path):
    with path.open("w") as file:
        print(matrix.shape[0], matrix.nnz // 2, file=file)
        for row in np.split(matrix.indices + 1, matrix.indptr[1:-1]):
            print(" ".join(map(str, row.tolist())), file=file)


def write_edges(matrix, form, path):
    import pyarrow as pa
    from pyarrow import csv

    random, ids = np.random.default_rng(0), np.arange(matrix.shape[0])
    if form == "64-bit ids":
        ids = random.integers(2**62, size=ids.size)
    names = pa.array([f"user_{i}" for i in ids] if form == "names" else ids)
    sources, targets, _ = peers.edge_arrays(matrix)
    order = random.permutation(sources.size)
    table = pa.table({"source": names.take(sources[order]), "target": names.take(targets[order])})
    with path.open("wb") as file:
        file.write(b"# from\tto\n")
        options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        csv.write_csv(table, file, options)


def networkit_reader(job):
    import networkit as nk

    nk.setNumberOfThreads(job.threads)
    form, path = job.options["form"], str(written(job))
    if form == "METIS":
        return nk.graphio.METISGraphReader(), path
    return nk.graphio.EdgeListReader("\t", 0, continuous=form == "integers"), path


READING = Suite(
    "Reading a file",
    lambda folder: [
        *(graphs.planted(2 * 10**6).using(form=form) for form in FORMS),
        graphs.planted(20 * 10**6).using(form="integers"),
    ],
    [
        Contender(
            "coterie",
            prepare=written,
            run=lambda path, job: ct.read(path, threads=job.threads),
            answer=lambda graph: graph.n_edges,
            ours=True,
        ),
        Contender(
            "NetworKit",
            prepare=networkit_reader,
            run=lambda prepared, job: prepared[0].read(prepared[1]),
            answer=lambda graph: graph.numberOfEdges(),
        ),
    ],
    score=lambda job, n_edges: n_edges / (job.matrix.nnz // 2),
    quality="share of edges",
    targets=[Target("speed over NetworKit", lambda results: results.speedup("NetworKit"))],
    seeded=False,
)
