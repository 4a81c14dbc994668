"""Picking merges under `MODULARITY`, where a merge can bring a third cluster nearer.

A link changes only when one of its ends merges, so its younger end answers for it. Each cluster
offers the best link that it answers for, and is scanned again if that has lapsed when it comes top.
"""

from typing import NamedTuple

import numpy as np

from coterie.hierarchy.merging.rows import Clusters, merge, scan
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import inlined, kernel, uint32
from coterie.runtime.ranking import new_ranking, set_score, top_item, top_score


class Offers(NamedTuple):
    ranking: Floats  # of the clusters, by what their offers gain
    partners: Indices
    births: Indices  # later for the younger; a name that has gone counts as young

    @staticmethod
    def for_nodes(n: int) -> "Offers":
        """The first node is the youngest, so that a tie goes to the first edge."""
        births = np.arange(n, 0, -1, dtype=np.uint32)
        return Offers(new_ranking(n), np.empty(n, np.uint32), births)


@kernel
def take_offers(clusters: Clusters, offers: Offers, n_scans: int) -> bool:
    """Merge until `n_scans` links have been scanned. The result says whether none is left."""
    n, at, births = clusters.masses.size, clusters.tally[0], offers.births
    while at.turn < n or top_score(offers.ranking) > -np.inf:
        if at.n_scanned >= n_scans:
            return False
        cluster = uint32(at.turn if at.turn < n else top_item(offers.ranking))
        if at.turn < n:
            at.turn += 1
        elif births[offers.partners[cluster]] < births[cluster]:
            gain = top_score(offers.ranking)
            cluster, leaver = merge(clusters, cluster, offers.partners[cluster], -gain)
            births[cluster] = births[leaver] = n + at.n_merges
            set_score(offers.ranking, leaver, -np.inf)
        _make_offer(clusters, offers, cluster)
    return True


@inlined
def _make_offer(clusters: Clusters, offers: Offers, cluster: int) -> None:
    partner, most = cluster, -np.inf
    for link in clusters.scanned[: scan(clusters, cluster)]:
        gain = link.value - clusters.masses[link.other] * clusters.masses[cluster]
        gain = gain if offers.births[link.other] < offers.births[cluster] else -np.inf
        if gain > most or (gain == most and link.other < partner):
            partner, most = link.other, gain
    offers.partners[cluster] = partner
    set_score(offers.ranking, cluster, most)
