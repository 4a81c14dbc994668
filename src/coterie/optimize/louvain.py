"""The Louvain method."""

from collections.abc import Hashable, Iterable

from coterie.graph.convert import GraphLike
from coterie.optimize.maximise import maximise
from coterie.optimize.search import Iterations
from coterie.results.coerce import PartitionLike
from coterie.results.partition import Partition
from coterie.runtime.progress import Progress


def louvain(
    graph: GraphLike,
    *,
    resolution: float | None = None,
    null: str | None = None,
    iterations: Iterations = None,
    initial: PartitionLike | None = None,
    fixed: Iterable[Hashable] | None = None,
    max_size: int | None = None,
    n_communities: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = False,
) -> Partition:
    """Find connected communities of high modularity by moving nodes and merging communities.

    This is `leiden` less the step that breaks communities into parts. It is a little faster, and
    its modularity is usually a little lower. The options are `leiden`'s.

    >>> import coterie as ct
    >>> ct.louvain([(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 6), (6, 4)]).communities
    [{1, 2, 3}, {4, 5, 6}]

    Blondel, Guillaume, Lambiotte and Lefebvre (2008), "Fast unfolding of communities in large
    networks".
    """
    return maximise(**locals(), refines=False)  # the arguments, by their own names
