"""The multilevel search over shards. It runs in the client, and sees only futures and counts."""

import copy
import functools
import itertools
from operator import attrgetter

import numpy as np

from coterie.distributed import steps
from coterie.distributed.cluster import Cluster, Future
from coterie.distributed.shards import Plan, Sharded, deal_out, entries_between
from coterie.runtime.seeds import child_seed

# In units of Q.
_MIN_SWEEP_GAIN = 0.001
_MIN_FRESH_GAIN = 0.01  # the first communities are only broken into parts
_UNSETTLED_GAIN = 0.015  # an iteration whose last moves gain more leaves enough for another
_TINY_EXPECTATION = 0.001

_MAX_SWEEPS = 20
_MAX_DEFAULT_ITERATIONS = 3
_EAGER_ENTRIES = 2**20
_FAINT_NULL = 0.001  # as a share of a typical edge's weight
_BLOCK_NODES = 16

_labels = attrgetter("communities.labels")


class ShardedSearch:
    """Leiden. An iteration goes up through ever coarser levels until one is small, and down."""

    def __init__(self, cluster: Cluster, total_weight: float, handover: int, seed: int) -> None:
        self._cluster, self._total_weight, self._handover = cluster, total_weight, handover
        self._seeds = (child_seed(seed, turn) for turn in itertools.count())
        self._iteration, self._last_gain = 1, 0.0

    def run(self, base: Sharded, resolution: float, iterations: int | None) -> Future:
        """The `Forest` of the connected communities, or `None` if no nodes are linked."""
        if not base.n_entries:
            return None
        # The null model only breaks ties at first if few pairs of nodes are linked.
        is_faint = resolution * base.n_entries < _FAINT_NULL * base.n_nodes**2
        labels = self._cycle(base, None, 1, eager=is_faint and base.n_entries >= _EAGER_ENTRIES)
        while self._iteration < (iterations or self._default_iterations()):
            self._iteration += 1
            labels = self._cycle(base, labels, 1)
        return self._connect(base, labels)

    def _default_iterations(self) -> int:
        is_unsettled = self._last_gain > _UNSETTLED_GAIN * self._total_weight
        return _MAX_DEFAULT_ITERATIONS if is_unsettled else 1

    def _cycle(self, graph: Sharded, labels: Future, depth: int, eager: bool = False) -> Future:
        """The level's labels, found from `labels` or from singletons."""
        cluster, fresh = self._cluster, depth == self._iteration == 1
        stage = f"Level {depth}" + f" of iteration {self._iteration}" * (self._iteration > 1)
        if depth > 1 and graph.n_entries <= 2 * self._handover:
            arguments = graph.level, labels, self._total_weight, next(self._seeds)
            labels = cluster.submit(steps.finish, graph.shards, *arguments)
            cluster.fetch(f"{stage}: finishing in memory", len, labels)
            return labels

        replica = self._move(graph, labels, stage, fresh, eager)
        count, expected = cluster.fetch(stage, steps.census, replica, graph.level)
        labels = parts = cluster.submit(_labels, replica)
        if count == graph.n_nodes:
            return labels
        # As in memory, many small communities of many nodes each are not worth refining.
        are_blocks = graph.n_nodes >= _BLOCK_NODES * count
        if not (fresh and are_blocks and expected < _TINY_EXPECTATION * self._total_weight):
            replica = _Lanes(cluster, graph, None).sweep(within=labels)
            n_parts, _ = cluster.fetch(f"{stage}: refining", steps.census, replica, graph.level)
            if n_parts < graph.n_nodes:
                parts, count = cluster.submit(_labels, replica), n_parts
        del replica

        parts = cluster.submit(steps.number_parts, parts, next(self._seeds))
        labels = None if fresh else cluster.submit(steps.coarse_labels, labels, parts, count)
        labels = self._cycle(self._contract(graph, parts, count, stage), labels, depth + 1)
        labels = cluster.submit(np.take, labels, parts)
        return cluster.submit(_labels, self._move(graph, labels, f"{stage} again"))

    def _move(
        self, graph: Sharded, labels: Future, stage: str, fresh: bool = False, eager: bool = False
    ) -> Future:
        """A `Replica` after sweeps from `labels`, the last of which gained little."""
        lanes, before = _Lanes(self._cluster, graph, labels), 0.0
        min_gain = (_MIN_FRESH_GAIN if fresh else _MIN_SWEEP_GAIN) * self._total_weight
        for sweep in range(1, _MAX_SWEEPS + 1):
            replica = lanes.sweep(eager=eager and sweep == 1)
            asked = [self._cluster.submit(attrgetter("gain"), replica)]
            (gain,) = self._cluster.gather(f"{stage}: sweep {sweep}", asked, lanes.proposals)
            if gain - before <= min_gain:
                break
            before = gain
        self._last_gain = gain
        return replica

    def _contract(self, graph: Sharded, parts: Future, count: int, stage: str) -> Sharded:
        cluster, plan = self._cluster, Plan(count, None)
        entries = [
            cluster.submit(entries_between, s, parts, lane=i) for i, s in enumerate(graph.shards)
        ]
        sizes = cluster.gather(
            f"{stage}: contracting", cluster.peek(attrgetter("rows.size"), entries)
        )
        level = cluster.submit(steps.coarse_level, graph.level, parts, count)
        shards, _, counts = deal_out(cluster, entries, sizes, plan)
        return Sharded.of(level, shards, counts, plan)

    def _connect(self, graph: Sharded, labels: Future) -> Future:
        """Each lane grows a forest through its own shards, and then the forests are merged."""
        cluster = self._cluster
        forests: dict[int, Future] = {}
        for index in itertools.chain(*graph.sub_rounds):
            lane, shard = index % cluster.n_lanes, graph.shards[index]
            forests[lane] = cluster.submit(
                steps.connect, shard, labels, forests.get(lane), lane=lane
            )
        merge = functools.partial(cluster.submit, steps.merge_forests)
        return functools.reduce(merge, forests.values())


class _Lanes:
    """A replica of one level's communities on each worker that holds shards of it."""

    def __init__(self, cluster: Cluster, graph: Sharded, labels: Future) -> None:
        self._cluster, self._graph = cluster, graph
        lanes = range(min(cluster.n_lanes, len(graph.shards)))
        self._levels = [cluster.submit(copy.copy, graph.level, lane=i) for i in lanes]
        self._scratch = [cluster.submit(steps.Scratch, graph.n_nodes, lane=i) for i in lanes]
        self._replicas = [
            cluster.submit(steps.start, self._levels[i], labels, lane=i) for i in lanes
        ]
        self.proposals: list[Future] = []  # of the last sweep

    def sweep(self, *, eager: bool = False, within: Future = None) -> Future:
        """Start a sweep, and return the replica that it ends in. Only the moves travel."""
        cluster, refining, self.proposals = self._cluster, within is not None, []
        for shards in self._graph.sub_rounds:
            states = list(zip(self._levels, self._replicas, self._scratch, strict=True))
            proposals: dict[int, Future] = {}
            for lane, state in enumerate(states):
                own = [i for i in shards if i % cluster.n_lanes == lane]
                futures = [self._graph.shards[i] for i in own]
                moves = cluster.map(steps.propose, futures, *state, eager, within, lane=lane)
                proposals.update(zip(own, moves, strict=True))
            moves = [proposals[i] for i in shards]
            self._replicas = [
                cluster.submit(steps.apply, replica, level, moves, refining, lane=lane)
                for lane, (level, replica, _) in enumerate(states)
            ]
            self.proposals += moves
        return self._replicas[0]
