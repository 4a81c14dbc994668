"""One survey graph in every form that a contender may want, each built once in its process."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

import coterie as ct
from benchmarks import peers
from benchmarks.suite import Job
from benchmarks.survey.shapes import kind_of

_latest: dict[Any, "Input"] = {}


def input_of(job: Job) -> "Input":
    if job.folder not in _latest:
        _latest.clear()
        _latest[job.folder] = Input(job)
    return _latest[job.folder]


class Input:
    """Every form has the same nodes in the same order, so that labels can be compared."""

    def __init__(self, job: Job) -> None:
        self.job, self.kind, self.threads = job, kind_of(job.graph), job.threads
        self.matrix = job.matrix
        self.n_nodes = self.matrix.shape[0]
        self.graph = ct.as_graph(self.frame if self.kind == "names" else self.matrix)
        self.partition = ct.leiden(self.graph)
        self._built: dict[str, Any] = {}

    @cached_property
    def nodes(self) -> list[Any]:
        if self.kind == "names":
            return [f"member{node:08}@example.org" for node in range(self.n_nodes)]
        return list(range(self.n_nodes))

    @cached_property
    def frame(self) -> Any:
        import pandas

        sources, targets, weights = peers.edge_arrays(self.matrix)
        nodes = np.array(self.nodes)
        frame = pandas.DataFrame({"source": nodes[sources], "target": nodes[targets]})
        return frame if weights is None else frame.assign(weight=weights)

    @cached_property
    def network(self) -> Any:
        import networkx

        network = networkx.Graph()
        network.add_nodes_from(self.nodes)
        weight = "weight" if "weight" in self.frame else None
        network.update(networkx.from_pandas_edgelist(self.frame, edge_attr=weight))
        return network

    def supplier(self, library: str) -> Callable[[], Any]:
        """A function that gives a library its graph, converting it from a frame or NetworkX."""
        if self.kind == "frame":
            frame = self.frame
            return lambda: _from_frame(library, frame, self.n_nodes)
        if self.kind == "networkx":
            network = self.network
            return lambda: _from_networkx(library, network)
        if library not in self._built:
            self._built[library] = self._own_graph(library)
        return lambda: self._built[library]

    def _own_graph(self, library: str) -> Any:
        match library:
            case "coterie":
                return self.graph
            case "igraph":
                return peers.igraph_graph(self.job)
            case "NetworKit":
                return peers.networkit_graph(self.job)
            case "NetworkX":
                return self.network
        from scipy import sparse

        return sparse.csr_matrix(self.matrix)


def _from_frame(library: str, frame: Any, n_nodes: int) -> Any:
    """By each library's quickest way, which may rely on the ids being 0, 1, 2…"""
    if library == "coterie":
        return frame
    ends = frame["source"].to_numpy(), frame["target"].to_numpy()
    match library:
        case "igraph":
            import igraph

            return igraph.Graph(n_nodes, zip(ends[0].tolist(), ends[1].tolist(), strict=True))
        case "NetworKit":
            import networkit

            graph = networkit.Graph(n_nodes)
            graph.addEdges(tuple(end.astype(np.uint64) for end in ends))
            return graph
        case "NetworkX":
            import networkx

            return networkx.from_pandas_edgelist(frame)
    from scipy import sparse

    arcs = sparse.csr_matrix((np.ones(len(frame)), ends), shape=(n_nodes, n_nodes))
    return arcs + arcs.T


def _from_networkx(library: str, network: Any) -> Any:
    match library:
        case "coterie" | "NetworkX":
            return network
        case "igraph":
            import igraph

            return igraph.Graph.from_networkx(network)
        case "NetworKit":
            import networkit

            return networkit.nxadapter.nx2nk(network)
    import networkx
    from scipy import sparse

    return sparse.csr_matrix(networkx.to_scipy_sparse_array(network, dtype=float))
