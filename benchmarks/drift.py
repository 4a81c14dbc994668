"""Ways for a graph to change, and how much of a result survives. Node i is named i."""

import numpy as np

KINDS = ("random", "local", "growth", "decay")


def drifted(matrix, kind, share, random):
    """A symmetric matrix in which `share` of the edges have come or gone.

    "random" drops edges and joins any two nodes; "local" drops edges and joins nodes two steps
    apart; "growth" adds nodes, each tied to the nodes along a short walk; "decay" removes nodes.
    """
    from scipy import sparse

    edges, n = sparse.triu(matrix, 1, "coo"), matrix.shape[0]
    count, degree = max(round(share * edges.nnz), 2), np.diff(matrix.indptr)

    def step(nodes):
        return matrix.indices[matrix.indptr[nodes] + random.integers(degree[nodes])]

    def linked(size):
        return random.choice(np.flatnonzero(degree), size)

    kept = np.ones(edges.nnz, bool)
    sources = targets = np.empty(0, int)
    if kind == "decay":
        nodes = random.permutation(n)
        leaving = nodes[: degree[nodes].cumsum().searchsorted(count, "right")]
        kept = ~np.isin(edges.row, leaving) & ~np.isin(edges.col, leaving)
    elif kind == "growth":
        ties = max(round(edges.nnz / n), 1)  # which keeps the mean degree
        walk = [linked(max(count // ties, 1))]
        for _ in range(ties - 1):
            walk.append(step(walk[-1]))
        sources, targets = np.tile(n + np.arange(walk[0].size), ties), np.concatenate(walk)
        n += walk[0].size
    else:
        kept[random.choice(edges.nnz, count // 2, replace=False)] = False
        sources = linked(count // 2)
        targets = random.integers(n, size=count // 2) if kind == "random" else step(step(sources))
    sources, targets = sources[sources != targets], targets[sources != targets]
    pairs = np.unique([np.minimum(sources, targets), np.maximum(sources, targets)], axis=1)
    added = sparse.csr_array((random.choice(edges.data, pairs.shape[1]), tuple(pairs)), (n, n))
    upper = sparse.csr_array((edges.data[kept], (edges.row[kept], edges.col[kept])), (n, n))
    upper = upper.maximum(added)
    return upper + upper.T


def as_named(matrix):
    """The graph of a matrix's nodes that have edges, as an edge table would give it."""
    import coterie as ct

    return ct.as_graph(matrix).subgraph(np.flatnonzero(np.diff(matrix.indptr)))


def survival(before, after):
    """From two node-to-id mappings: the share of nodes that keep their id, among those in both,
    and the share of the earlier communities that still have just the same members."""

    def communities(membership):
        members = {}
        for node, community in membership.items():
            members.setdefault(community, []).append(node)
        return set(map(frozenset, members.values()))

    kept = [after[node] == community for node, community in before.items() if node in after]
    earlier = communities(before)
    return sum(kept) / len(kept), len(earlier & communities(after)) / len(earlier)
