"""The report page: how long it takes to write, and how large it is."""

import tempfile
from pathlib import Path

import coterie as ct
from benchmarks.suite import Contender, Suite


def clustered(job):
    graph = ct.as_graph(job.matrix)
    return graph, ct.leiden(graph)


def page_bytes(prepared, job):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        ct.viz.report(*prepared, path, validate=False, seed=job.seed, threads=job.threads)
        return path.stat().st_size


REPORT = Suite(
    "The report page, without its tests",
    lambda folder: folder.named("football", "polblogs", "email-Enron", "com-dblp"),
    [Contender("coterie", clustered, page_bytes, lambda size: size, ours=True)],
    score=lambda job, size: size / 1e6,
    quality="size in MB",
    seeded=False,
)
