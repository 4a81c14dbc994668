"""From a CSV file to a file of labels, as a whole process, on one thread and on all."""

import numpy as np

from benchmarks import graphs, peers
from benchmarks.processes import command, python
from benchmarks.results import most
from benchmarks.suite import Contender, Suite, Target
from benchmarks.worker import peak_in

NETWORKIT = """
import networkit as nk
nk.setNumberOfThreads({threads})
nk.setSeed({seed}, False)
graph = nk.graphio.EdgeListReader(",", 0).read("edges.csv")
found = nk.community.PLM(graph, refine=True).run().getPartition()
nk.graphio.PartitionWriter().write(found, "labels.csv")
"""


def write_edges(job):
    """Each edge once, in shuffled order."""
    import pyarrow as pa
    from pyarrow import csv

    if not (path := job.folder / "edges.csv").exists():
        sources, targets, _ = peers.edge_arrays(job.matrix)
        order = np.random.default_rng(0).permutation(sources.size)
        table = pa.table({"source": sources[order], "target": targets[order]})
        csv.write_csv(table, path.with_suffix(".part"), csv.WriteOptions(include_header=False))
        path.with_suffix(".part").replace(path)


def coterie_code(threads, seed):
    options = "--threads", threads, "--seed", seed, "-o", "labels.csv"
    return command("detect", "edges.csv", "--no-header", *options)


def whole_process(name, code, *, threads=None, ours=False):
    def prepare(job):
        if not ours:
            import networkit  # noqa: F401  (so that it is skipped if missing)
        write_edges(job)

    def run(_, job):
        return python(code(threads=threads or job.threads, seed=job.seed), job)

    return Contender(name, prepare, run, ours=ours, peak=peak_in)


def score(job, _):
    """Reads our `node,community` rows, or NetworKit's one label a line."""
    from pyarrow import csv

    path = job.folder / "labels.csv"
    has_header = path.read_bytes().startswith(b"node")
    table = csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=not has_header))
    labels = np.zeros(job.matrix.shape[0], np.int64)  # a node without edges is not in the file
    nodes = table["node"].to_numpy() if has_header else np.arange(table.num_rows)
    labels[nodes] = table.columns[-1].to_numpy()
    return peers.modularity(job, labels)


def serial_share(results):
    """Amdahl's law, solved for the share of the one-thread time that more threads do not cut."""

    def share(row):
        ratio = row["coterie"].seconds / row["coterie, 1 thread"].seconds
        return (results.threads * ratio - 1) / (results.threads - 1)

    return most(results.each(share)) if results.threads > 1 else float("nan")


def at_20m(results):
    return results.where(lambda row: row.case.graph.endswith("-20M"))


END_TO_END = Suite(
    "CSV file to labels, as a whole process",
    lambda folder: [graphs.planted(10**6), graphs.planted(20 * 10**6)],
    [
        whole_process("coterie", coterie_code, ours=True),
        whole_process("coterie, 1 thread", coterie_code, threads=1, ours=True),
        whole_process("NetworKit", NETWORKIT.format),
        whole_process("NetworKit, 1 thread", NETWORKIT.format, threads=1),
    ],
    score=score,
    quality="modularity",
    targets=[
        Target("speed over NetworKit at 20M", lambda r: at_20m(r).speedup("NetworKit"), at_least=2),
        Target(
            "the same on 1 thread",
            lambda r: at_20m(r).speedup("NetworKit, 1 thread", ours="coterie, 1 thread"),
        ),
        Target("serial share at 20M", lambda r: serial_share(at_20m(r)), at_most=0.15),
    ],
)
