"""Local moving on a level of small or middling size, in one lane or two.

A lane owns some of the nodes, and moves each as soon as it has chosen. It has its own copy of the
communities, since cores are slow to share memory that either writes. A sweep has several rounds,
and before each a lane repeats on its copy the moves that the other made in the last.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coterie.graph.tally import Tallies
from coterie.optimize import choosing
from coterie.optimize.choosing import STAY
from coterie.optimize.level import Communities, Level, count_in, is_pinned
from coterie.runtime import lockstep
from coterie.runtime.arrays import Floats, Indices, Offsets
from coterie.runtime.kernels import inlined, int64, kernel, uint32
from coterie.runtime.threads import Team

# Work is counted in entries.
_NODE_WORK = 4
_TWO_LANE_WORK = 2**17  # less does not pay for waking a thread
_ROUND_WORK = 2**14  # less does not pay for the lanes' meeting
_CALL_WORK = 2**25  # more would delay Ctrl-C

_MIN_ROUNDS, _MAX_ROUNDS = 4, 32
_BLOCKS = 2**8  # runs of consecutive nodes, which are dealt to the lanes in turn

_SETTLED, _PAUSED = 0, 1


class _Lanes(NamedTuple):
    """Each array has a row for each lane."""

    labels: Indices
    volumes: Floats
    sizes: Indices
    slack: Floats  # a node's slack is the sum over the lanes
    tallies: tuple[Floats, Floats]
    own: Indices  # the lane's nodes, in order
    own_starts: Offsets  # where each of the most rounds that a sweep can have starts
    due: Indices  # those to visit in this sweep
    due_starts: Offsets
    moves: Indices  # movers, each with its new label
    news: Offsets  # for each turn of a sweep, the span of `moves` that the other lane must repeat
    gains: Floats  # of each sweep


def move_in_lanes(
    level: Level,
    labels: Indices,
    order: Indices,
    min_gain: float,
    max_sweeps: int,
    team: Team,
    tallies: Tallies,
    report: Callable[[int, int], None],
) -> float:
    """The `move_nodes` of a level that is not large. A cap means one lane: two would overfill."""
    n, work = labels.size, level.links.neighbours.size + _NODE_WORK * labels.size
    n_lanes, n_rounds = (1, 1) if work < _TWO_LANE_WORK or level.max_size else (2, _MAX_ROUNDS)
    lanes = _Lanes(
        labels=np.empty((n_lanes, n), np.uint32),
        volumes=np.empty((n_lanes, *level.masses.shape)),
        sizes=np.empty((n_lanes, n), np.uint32),
        slack=np.empty((n_lanes, n)),
        tallies=(tallies[0], tallies[n_lanes - 1]),
        own=np.empty((n_lanes, n + 1), np.uint32),
        own_starts=np.zeros((n_lanes, n_rounds + 1), np.int64),
        due=np.empty((n_lanes, n + 1), np.uint32),
        due_starts=np.zeros((n_lanes, n_rounds + 1), np.int64),
        moves=np.empty((n_lanes, n, 2), np.uint32),
        news=np.zeros((n_lanes, n_rounds + 1, 2), np.int64),
        gains=np.zeros((n_lanes, max_sweeps)),
    )
    clock, pause = lockstep.new_clock(n_lanes), 0

    def advance(worker: int) -> int:
        return _advance(worker, clock, pause, level, labels, order, lanes, min_gain)

    while True:
        report(pause + 1, 0)
        pause += _CALL_WORK // (work + 1) + 1
        if lockstep.run(advance, n_lanes, team) == _SETTLED:
            labels[:] = lanes.labels[0]
            return float(lanes.gains.sum())


@kernel
def _advance(
    worker: int,
    clock: Offsets,
    pause: int,
    level: Level,
    labels: Indices,
    order: Indices,
    lanes: _Lanes,
    min_gain: float,
) -> int:
    """Take steps until the sweep `pause`, the end of the last sweep, or a stall, and say which.

    A sweep's turn 0 lists the nodes that are due, and its other turns are the rounds.
    """
    n_lanes, n_turns = lanes.own_starts.shape
    while True:
        step = lockstep.current_step(clock)
        sweep, turn = step // n_turns, step % n_turns
        is_over = _is_over(lanes.gains, sweep, min_gain)
        if turn > 0 and is_over:
            return _SETTLED
        if sweep == pause:
            return _PAUSED
        lane = lockstep.begin(clock, step, worker)
        if lane == lockstep.STALLED:
            return lane
        if lane == lockstep.OVER:
            continue

        communities = Communities(lanes.labels[lane], lanes.volumes[lane], lanes.sizes[lane])
        if step == 0:
            _start(level, labels, communities, lanes.slack[lane])
            _deal(level, order, n_lanes, lane, lanes.own[lane], lanes.own_starts[lane])
        if n_lanes > 1:
            _catch_up(level, communities, lanes, lane, turn)
        if turn > 0:
            turn = _play_round(level, communities, lanes, lane, sweep, turn)
        else:
            turn = 1
            if not is_over:
                _list_due(level, lanes, lane, sweep)
        lockstep.end(clock, lane, step, sweep * n_turns + turn)


@inlined
def _is_over(gains: Floats, n_sweeps: int, min_gain: float) -> bool:
    """Two lanes follow any first moves with a second sweep, in case these were swaps."""
    n_lanes, max_sweeps = gains.shape
    enough = min_gain if n_sweeps >= n_lanes else 0.0
    return n_sweeps == max_sweeps or (n_sweeps > 0 and _total(gains, n_sweeps - 1) <= enough)


@inlined
def _start(level: Level, labels: Indices, communities: Communities, slack: Floats) -> None:
    for node in range(labels.size):
        communities.labels[node], communities.sizes[node] = labels[node], 0
        communities.volumes[node, 0] = communities.volumes[node, level.masses.shape[1] - 1] = 0.0
        slack[node] = 0.0
    for node in range(labels.size):
        count_in(level, communities, uint32(node), labels[node], 1)


@inlined
def _deal(
    level: Level, order: Indices, n_lanes: int, lane: int, own: Indices, starts: Offsets
) -> None:
    """List the lane's `own` nodes, and cut them into rounds of equal work."""
    offsets, n_rounds = level.links.offsets, starts.size - 1
    work, shift = offsets[order.size] + _NODE_WORK * order.size, 0
    while work >> shift > _BLOCKS:
        shift += 1
    position = count = done = 0
    for index in range(1, n_rounds + 1):
        enough = work if index == n_rounds else work * index // (n_rounds * n_lanes)
        while done <= enough and position < order.size:
            node = own[np.uint64(count)] = order[np.uint64(position)]
            is_own = ((offsets[node] + _NODE_WORK * node) >> shift) & (n_lanes - 1) == lane
            done += is_own * (offsets[node + 1] - offsets[node] + _NODE_WORK)
            position, count = position + 1, count + is_own
        starts[index] = count


@inlined
def _list_due(level: Level, lanes: _Lanes, lane: int, sweep: int) -> None:
    starts, count = lanes.own_starts[lane], 0
    for index in range(1, starts.size):
        for position in range(starts[index - 1], starts[index]):
            node = lanes.due[lane, np.uint64(count)] = lanes.own[lane, np.uint64(position)]
            if sweep > 0:
                count += _total(lanes.slack, int64(node)) < 0
            else:
                count += level.due.size == 0 or level.due[node]
        lanes.due_starts[lane, index] = count


@inlined
def _play_round(
    level: Level, communities: Communities, lanes: _Lanes, lane: int, sweep: int, turn: int
) -> int:
    """Visit the lane's share of the round at `turn`, and return the turn of the next."""
    n_lanes, n_turns = lanes.own_starts.shape
    span, slack = _span_of_rounds(level, lanes), lanes.slack[lane]
    if n_lanes > 1:  # the other's visits will see the moves that this lane has charged so far
        first, last = _share(lanes.due_starts, 1 - lane, sweep, turn, span)
        for position in range(first, last):
            slack[lanes.due[1 - lane, np.uint64(position)]] = 0.0
    first, last = _share(lanes.due_starts, lane, sweep, turn, span)
    nodes, tally, moves = lanes.due[lane], lanes.tallies[lane], lanes.moves[lane]
    gain, moved = _visit(first, last, level, communities, nodes, slack, tally, moves)
    lanes.gains[lane, sweep] += gain
    news = lanes.news[lane, (turn + span) % n_turns]
    news[0], news[1] = first, moved
    return turn + span


@inlined
def _span_of_rounds(level: Level, lanes: _Lanes) -> int:
    """How many rounds to play as one, since few nodes are due."""
    n_rounds, span = lanes.due_starts.shape[1] - 1, 1
    n_due = lanes.due_starts[0, n_rounds] + lanes.due_starts[-1, n_rounds]
    work = n_due * (level.links.neighbours.size // max(level.sizes.size, 1) + _NODE_WORK)
    while span * work < _ROUND_WORK * n_rounds and span * _MIN_ROUNDS < n_rounds:
        span *= 2
    return span


@inlined
def _share(due_starts: Offsets, lane: int, sweep: int, turn: int, span: int) -> tuple[int, int]:
    """The span of a lane's due nodes for a round. In odd sweeps one lane is a round ahead, or else
    two neighbours that had swapped communities might go on doing so."""
    index = (turn - 1 + span * lane * (sweep % 2)) % (due_starts.shape[1] - 1)
    return due_starts[lane, index], due_starts[lane, index + span]


@inlined
def _visit(
    first: int,
    last: int,
    level: Level,
    communities: Communities,
    nodes: Indices,
    slack: Floats,
    tally: Floats,
    moves: Indices,
) -> tuple[float, int]:
    """Move each node that gains by it. Return the gain, and the end of the `moves` from `first`."""
    links, labels = level.links, communities.labels
    total, moved, luck = 0.0, first, 0
    for position in range(first, last):
        choosing.prefetch_visits(level, communities, slack, tally, nodes, position, last)
        node = nodes[np.uint64(position)]
        if is_pinned(level, node):
            slack[node] = np.inf
            continue
        if luck > 0 or position % 16 == 0:  # the quick test pays only while it often succeeds
            slack[node] = choosing.sure_slack(level, communities, node)
            if slack[node] >= 0:
                luck = min(luck + 2, 8)
                continue
            luck = max(luck - 1, 0)
        target, gain = choosing.best_move(level, communities, node, tally)
        slack[node] = max(-gain, 0.0)
        if target == STAY:
            choosing.clear_tally(links, labels, node, tally)
            continue
        choosing.use_slack(links, labels, node, target, slack, tally)
        choosing.move(level, communities, node, target)
        moves[np.uint64(moved), 0], moves[np.uint64(moved), 1] = node, labels[node]
        total, moved = total + gain, moved + 1
    return total, moved


@inlined
def _catch_up(level: Level, communities: Communities, lanes: _Lanes, lane: int, turn: int) -> None:
    """Repeat the other lane's last moves. If they leave a mover of this one alone, it is due."""
    moves, (first, last) = lanes.moves[1 - lane], lanes.news[1 - lane, turn]
    for index in range(first, last):
        if index + 16 < last:
            far, target, near = moves[index + 16, 0], moves[index + 16, 1], moves[index + 8, 0]
            choosing.prefetch_move(level, communities, far, target, near)
        choosing.move(level, communities, moves[index, 0], moves[index, 1])
    moves, (first, last) = lanes.moves[lane], lanes.news[lane, turn]
    for index in range(first, last):
        node, label = moves[index, 0], moves[index, 1]
        if communities.sizes[label] == level.sizes[node]:
            lanes.slack[lane, node] = -np.inf


@inlined
def _total(by_lane: Floats, index: int) -> float:
    return by_lane[0, index] + (by_lane[1, index] if by_lane.shape[0] > 1 else 0.0)
