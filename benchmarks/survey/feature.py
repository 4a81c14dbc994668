"""How a feature joins the survey."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from benchmarks import peers
from benchmarks.suite import Contender, Suite
from benchmarks.survey import shapes
from benchmarks.survey.inputs import Input, input_of

Call = Callable[[Any, Input], Any]


def feature(
    name: str,
    ours: Call,
    rivals: Mapping[str, Call] | None = None,
    *,
    score: Callable[[Input, Any], float] | None = None,
    small: int = 200,
    large: int = 50_000,
    power: float = 1,
    kinds: Iterable[str] = tuple(shapes.KINDS),
) -> Suite:
    """`ours(graph, given)` beside its rivals, at `small` and `large` edges and ten times each.

    The first word of a rival's name picks its `graph`: igraph, NetworKit or NetworkX, or else a
    SciPy matrix. `given` is the `Input`. A higher `score` of a result is better. The algorithm's
    time must grow as the number of edges to this `power`.
    """
    sizes = sorted({small, 10 * small, large, 10 * large})
    return Suite(
        name,
        lambda folder: [shapes.case(kind, size) for kind in kinds for size in sizes],
        [_contender(*each) for each in {"coterie": ours, **(rivals or {})}.items()],
        score=lambda job, result: score(input_of(job), result) if score else math.nan,
        power=power,
    )


def _contender(name: str, call: Call) -> Contender:
    return Contender(
        name,
        lambda job: input_of(job).supplier(name.split()[0]),
        lambda supply, job: call(supply(), input_of(job)),
        ours=name == "coterie",
    )


def labels_of(given: Input, result: Any) -> Any:
    """The labels in any library's partition: its own type, an array, or a list of node sets."""
    if hasattr(result, "getPartition"):
        result = result.getPartition()
    if hasattr(result, "getVector"):
        return result.getVector()
    if isinstance(result, list | tuple) and isinstance(result[0], set | frozenset):
        label = {node: label for label, nodes in enumerate(result) for node in nodes}
        return [label[node] for node in given.nodes]
    return result.labels if hasattr(result, "labels") else getattr(result, "membership", result)


def modularity(given: Input, result: Any) -> float:
    return peers.modularity(given.job, labels_of(given, result))


def uncut(given: Input, result: Any) -> float:
    """Minus the weight between the parts."""
    return -peers.cut(given.job, labels_of(given, result))
