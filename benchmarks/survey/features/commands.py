"""Each subcommand as a whole process on files, beside a short script that does the same job.

A process takes most of a second, so each runs on the few kinds that are hardest for it. The time
is a child's, which `--cpu-time` does not see.
"""

import numpy as np

import coterie as ct
from benchmarks.processes import command, python
from benchmarks.suite import Contender, Suite
from benchmarks.survey import shapes
from benchmarks.survey.feature import modularity, uncut
from benchmarks.survey.inputs import input_of

SIZES = (100_000, 1_000_000)

# The quickest way to read `edges.txt` that keeps the names, which `save` writes again.
IGRAPH = """
import igraph
graph = igraph.Graph.Read_Ncol("edges.txt", directed=False, weights="if_present")
names, weights = graph.vs["name"], graph.es["weight"] if graph.is_weighted() else None
"""
FILES = """
def load(path):
    return dict(line.rstrip().split(",") for line in open(path))

def save(labels):
    with open("out.csv", "w") as file:
        file.write("node,community\\n")
        file.writelines(f"{name},{label}\\n" for name, label in zip(names, labels))
"""

LEIDEN = IGRAPH + "save(graph.community_leiden('modularity', weights).membership)"
START = "known = load('labels.csv'); labels = [int(known[name]) for name in names]\n"
WARM = "save(graph.community_leiden('modularity', weights, initial_membership=labels).membership)"
METIS = "import pymetis; save(pymetis.part_graph(8, adjacency=graph.get_adjlist())[1])"
NMI = """
import igraph
first, second = load("labels.csv"), load("labels.csv")
del first["node"]
both = [int(label) for label in first.values()], [int(second[name]) for name in first]
print([igraph.compare_communities(*both, method) for method in ("nmi", "vi", "adjusted_rand")])
"""
SCAN = """
for resolution in 0.5, 1, 2:
    runs = [graph.community_leiden("modularity", weights, resolution) for _ in range(2)]
    print(igraph.compare_communities(*runs, "adjusted_rand"))
"""
REWIRE = "graph.rewire(7 * graph.ecount()); graph.write_ncol('out.txt', weights=None)"


def write_files(job):
    given = input_of(job)
    if not (job.folder / "labels.parquet").exists():
        given.frame.to_csv(job.folder / "edges.txt", sep=" ", header=False, index=False)
        for name in "labels.csv", "labels.parquet":
            ct.write(given.partition, job.folder / name)


def saved_labels(given):
    found = ct.read_result(given.job.folder / "out.csv")
    labels = np.empty(given.n_nodes, int)
    labels[given.graph.index.positions(found.nodes)] = found.labels
    return labels


def subcommand(line, kinds, scripts, score=None):
    def ours(_, job):
        return python(command(*line.split(), "--threads", job.threads), job)

    def theirs(script):
        return lambda _, job: python(FILES + script, job)

    def scored(job, _):
        return score(input_of(job), saved_labels(input_of(job))) if score else np.nan

    return Suite(
        f"coterie {line.split()[0]}",
        lambda folder: [shapes.case(kind, size) for kind in kinds.split() for size in SIZES],
        [Contender("coterie", write_files, ours, ours=True)]
        + [Contender(name, write_files, theirs(script)) for name, script in scripts.items()],
        score=scored,
    )


FEATURES = [
    subcommand(
        "detect edges.txt -o out.csv",
        "tiny names",
        {"igraph": LEIDEN},
        modularity,
    ),
    subcommand(
        "update edges.txt --previous labels.parquet -o out.csv --json",
        "tiny",
        {"igraph": IGRAPH + START + WARM},
        modularity,
    ),
    subcommand(
        "score edges.txt labels.csv",
        "names",
        {"igraph": IGRAPH + START + "print(graph.modularity(labels, weights))"},
    ),
    subcommand("split edges.txt -k 8 -o out.csv", "grid", {"METIS": IGRAPH + METIS}, uncut),
    subcommand(
        "find clique edges.txt --json", "grid", {"igraph": IGRAPH + "print(graph.clique_number())"}
    ),
    subcommand("compare labels.csv labels.csv", "tiny", {"igraph": NMI}),
    subcommand("scan edges.txt --resolutions 0.5 1 2 --runs 2", "dense", {"igraph": IGRAPH + SCAN}),
    subcommand("generate rewire edges.txt -o out.csv", "path", {"igraph": IGRAPH + REWIRE}),
]
