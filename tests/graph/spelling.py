"""A graph as plain Python values, to compare with what its input said."""


def weights_of(graph):
    """Each edge's weight by its ends. An undirected edge has the earlier node first."""
    entries, names = graph.to_scipy().tocoo(), graph.nodes.tolist()
    return {
        (names[i], names[j]): weight
        for i, j, weight in zip(entries.row, entries.col, entries.data.tolist(), strict=True)
        if graph.directed or i <= j
    }


def spell(graph):
    """The edges as text such as "ab bc:4", or "1-2 2>3:4" where names are longer or arcs occur."""
    is_terse = all(isinstance(name, str) and len(name) == 1 for name in graph.nodes.tolist())
    link = ">" if graph.directed else "" if is_terse else "-"
    return " ".join(
        f"{u}{link}{v}" + ("" if weight == 1 else f":{weight:g}")
        for (u, v), weight in sorted(
            weights_of(graph).items(), key=lambda item: [*map(str, item[0])]
        )
    )
