"""Branch and bound for a k-plex of a given size, from one seed after another."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coterie.cohesive.colouring import Slack
from coterie.cohesive.degeneracy import Core, core_size
from coterie.cohesive.hunt import CRAMPED, EXHAUSTED, FOUND, PAUSED, SLICE, Find, Hunt, check_matrix
from coterie.cohesive.plex_branch import HOPELESS, SPARE_ROWS, Tree, prune, take
from coterie.cohesive.plex_neighbourhood import Goal, Neighbourhood, connect, gather
from coterie.cohesive.views import table
from coterie.runtime.arrays import Flags, Indices
from coterie.runtime.bits import WORD, Bits, fill, size_of, words_for
from coterie.runtime.kernels import kernel

_FIRST_CAPACITY = 512  # nodes


class _Room(NamedTuple):
    """Flat arrays from which to cut the `Tree` of any neighbourhood of up to `capacity` nodes."""

    capacity: int
    near: Bits
    sets: Bits
    slack: Slack
    members: Indices
    owners: Indices

    @staticmethod
    def of(capacity: int, size: int) -> "_Room":
        words = words_for(capacity)
        return _Room(
            capacity,
            np.empty(capacity * words, np.uint64),
            np.empty((size + 1 + SPARE_ROWS) * words, np.uint64),
            np.empty((size + 1) * capacity, np.int32),
            *np.empty((2, size), np.uint32),
        )


class PlexSearch:
    """Seeks k-plexes that meet `goal` in `core`, avoiding the nodes that `barred` marks."""

    def __init__(self, core: Core, goal: Goal, hunt: Hunt) -> None:
        self.barred: Flags = np.zeros(core.nodes.size, np.bool_)
        self._core, self._goal, self._hunt = core, goal, hunt
        self._scratch: dict[int, tuple[Neighbourhood, _Room]] = {}

    def first(self, start: int = 0) -> Find | None:
        """The k-plex with the earliest last node from `start` on, in the core's numbering."""
        k, size, _ = self._goal
        end = core_size(self._core.n_earlier, size - k)
        return self._hunt.sweep(self._search, max(start, size - 1), end)

    def _search(self, worker: int, seed: int, last: int) -> Iterator[Find | int]:
        size = self._goal.size
        if worker not in self._scratch:
            self._scratch[worker] = Neighbourhood.of(self.barred), _Room.of(_FIRST_CAPACITY, size)
        around, room = self._scratch[worker]
        count = depth = 0
        while True:
            status, seed, count, depth = _advance(
                self._core, self._goal, around, room, seed, last, count, depth
            )
            if status == EXHAUSTED:
                return
            if status == CRAMPED:
                check_matrix(count, "lower k")
                room = _Room.of(1 << (count - 1).bit_length(), size)
                self._scratch[worker] = around, room
            yield Find(seed, around.nodes[room.members]) if status == FOUND else seed


@kernel
def _advance(
    core: Core,
    goal: Goal,
    around: Neighbourhood,
    room: _Room,
    seed: int,
    last: int,
    count: int,
    depth: int,
) -> tuple[int, int, int, int]:
    """Go on from `depth` in the `count` nodes by `seed`. Returns why it stopped, and where."""
    work = 0
    while seed < last:
        if work > SLICE:
            return PAUSED, seed, count, depth
        if depth == 0:
            count = gather(core, goal, seed, seed, around)
            work += (count + core.n_earlier[seed] + 1) * (core.n_earlier[seed] + 1)
            if count > room.capacity:
                return CRAMPED, seed, count, depth
        if count:
            words = (count + WORD - 1) // WORD
            near = table(room.near, count, words)
            sets = table(room.sets, goal.size + 1 + SPARE_ROWS, words)
            slack = table(room.slack, goal.size + 1, count)
            tree = Tree(near, room.members, sets[SPARE_ROWS:], slack, sets, room.owners)
            if depth == 0:
                connect(core, around, near)
            depth, spent = _explore(tree, goal, depth)
            work += spent
        if depth == goal.size:
            return FOUND, seed, count, depth
        seed += depth == 0
    return EXHAUSTED, seed, count, depth


@kernel
def _explore(tree: Tree, goal: Goal, depth: int) -> tuple[int, int]:
    """Search depth first for a slice of work. Returns the depth reached, and the work."""
    node, work = 0, 0
    if depth == 0:
        fill(tree.candidates[0], len(tree.near))
        tree.slack[0, :] = goal.k - 1
    while depth < goal.size and work < SLICE:
        if depth:
            candidates = tree.candidates[depth]
            work += (size_of(candidates) + depth) * (candidates.size + 2)
            node = prune(tree, depth, candidates, goal.k, goal.size - depth)
        if node != HOPELESS:
            take(tree, depth, node)
        depth += -1 if node == HOPELESS else 1
        if depth == 0:
            break
    return depth, work
