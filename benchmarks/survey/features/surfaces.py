"""Pictures, the interfaces of scanpy and NetworkX, and Leiden on a cluster."""

import contextlib
import functools
import io
from importlib import import_module
from itertools import islice

import numpy as np

import coterie as ct
from benchmarks.survey.feature import feature, modularity, uncut

SHAPES = ("grid", "star", "path", "dense", "tiny", "names")  # the other kinds only convert


def rendered(draw):
    """`draw(graph, given, ax)` on a new figure, as far as the bytes of a PNG file."""

    def run(graph, given):
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, 7), dpi=60)
        draw(graph, given, figure.subplots())
        figure.savefig(io.BytesIO())

    return run


def igraph_plot(graph, given, ax):
    import igraph

    groups = igraph.VertexClustering(graph, given.partition.labels.tolist())
    igraph.plot(groups, target=ax, layout=graph.layout_fruchterman_reingold(), mark_groups=True)


def networkx_plot(network, given, ax):
    import networkx

    networkx.draw(network, ax=ax, node_color=given.partition.labels, node_size=20)


def spy(matrix, given, ax):
    order = given.partition.labels.argsort(kind="stable")
    ax.spy(matrix[order][:, order], markersize=1)


@functools.lru_cache(1)
def tree_of(given):
    return ct.paris(given.graph)


def scipy_dendrogram(_, given, ax):
    from scipy.cluster import hierarchy

    linkage = np.array(tree_of(given).linkage)
    hierarchy.dendrogram(linkage, 80, "lastp", orientation="right", ax=ax)


def report(graph, given):
    path = given.job.folder / "report.html"
    ct.viz.report(graph, given.partition, path, validate=False, threads=given.threads)


@functools.lru_cache(1)
def cells_of(given):
    import anndata
    from scipy import sparse

    cells = anndata.AnnData(shape=(given.n_nodes, 0))
    cells.obsp["neighbours"] = sparse.csr_matrix(given.matrix, dtype=np.float32)
    return cells


def with_cells(library):
    """`library()` is the module that has `leiden`."""

    def run(_, given):
        library().leiden(cells_of(given), obsp="neighbours", flavor="igraph", n_iterations=2)
        return cells_of(given).obs["leiden"].cat.codes.to_numpy()

    return run


def backend(name, call, **details):
    """`call(networkx, network, given, backend=...)`, with the conversion on the clock."""

    def through(backend):
        def run(_, given):
            import networkx

            given.network.__networkx_cache__.clear()
            return call(networkx, given.network, given, backend=backend)

        return run

    rivals = {"its own code": through("networkx")} if name != "leiden_communities" else {}
    details = {"small": 200, "large": 2000, "kinds": SHAPES} | details
    return feature(f"networkx.{name}", through("coterie"), rivals, **details)


def community(name, *arguments, then=list, **options):
    def call(networkx, network, given, backend):
        function = getattr(networkx.community, name)
        return then(function(network, *arguments, **options, backend=backend))

    return call


@functools.cache
def client():
    """One worker, which lasts as long as this process."""
    client.stack = contextlib.ExitStack()
    return client.stack.enter_context(ct.distributed.local_client(1, 2))


def on_a_cluster(_, given):
    if not (path := given.job.folder / "edges.parquet").exists():
        given.frame.to_parquet(path)
    return ct.distributed.leiden(path, client=client())


FEATURES = [
    feature(
        "viz.network",
        rendered(lambda graph, given, ax: ct.viz.network(graph, given.partition, ax=ax)),
        {"igraph": rendered(igraph_plot), "NetworkX": rendered(networkx_plot)},
        small=100,
        large=100,
        kinds=SHAPES,
    ),
    feature(
        "viz.matrix",
        rendered(lambda graph, given, ax: ct.viz.matrix(graph, given.partition, ax=ax)),
        {"Matplotlib": rendered(spy)},
        kinds=SHAPES,
    ),
    feature(
        "viz.dendrogram",
        rendered(lambda _, given, ax: ct.viz.dendrogram(tree_of(given), ax=ax)),
        {"SciPy": rendered(scipy_dendrogram)},
        small=20_000,
        large=20_000,
        kinds=SHAPES,
    ),
    feature(
        "viz.resolution_profile",
        rendered(lambda graph, _, ax: ct.viz.resolution_profile(graph, ax=ax)),
        large=200,
        kinds=SHAPES,
    ),
    feature("viz.report", report, kinds=SHAPES),
    feature(
        "scanpy.leiden",
        with_cells(lambda: ct.scanpy),
        {"scanpy": with_cells(lambda: import_module("scanpy").tl)},
        score=modularity,
        large=20_000,
        kinds=SHAPES,
    ),
    backend("louvain_communities", community("louvain_communities", seed=0), score=modularity),
    backend("leiden_communities", community("leiden_communities", seed=0), score=modularity),
    backend(
        "greedy_modularity_communities",
        community("greedy_modularity_communities", "weight"),
        score=modularity,
    ),
    backend("kernighan_lin_bisection", community("kernighan_lin_bisection", seed=0), score=uncut),
    backend("k_clique_communities", community("k_clique_communities", 3), large=200),
    backend(
        "girvan_newman",
        community("girvan_newman", then=lambda splits: list(islice(splits, 1))),
        small=70,
        large=70,
        power=3,
    ),
    backend(
        "modularity",
        lambda nx, network, given, backend: nx.community.modularity(
            network, given.partition.communities, backend=backend
        ),
    ),
    backend(
        "edge_betweenness_centrality",
        lambda nx, network, _, backend: nx.edge_betweenness_centrality(network, backend=backend),
        small=100,
        large=100,
        power=2,
    ),
    feature(
        "distributed.leiden",
        on_a_cluster,
        score=modularity,
        small=20_000,
        large=20_000,
        kinds=("grid", "star", "tiny", "names"),
    ),
]
