"""What every hierarchy and every update must satisfy, checked on plain sets."""

from itertools import pairwise

import networkx as nx
import pytest

import coterie as ct


def levels_of(result):
    return result.levels if isinstance(result, ct.Hierarchy) else [result]


def members_by_id(result):
    members = {}
    for level in levels_of(result):
        for name, community in zip(level.ids.tolist(), level.communities, strict=True):
            assert members.setdefault(name, community) == community
    return members


def check_result(network, result, max_size=None):
    """Connected, capped, scored by the definition and, for a hierarchy, nested."""
    levels, plain = levels_of(result), network.to_undirected()
    assert all(nx.is_connected(plain.subgraph(c)) for c in members_by_id(result).values())
    assert max_size is None or levels[-1].sizes.max(initial=0) <= max_size
    for level in levels:
        assert set(level.nodes.tolist()) == set(network)
        assert level.sizes.tolist() == sorted(level.sizes.tolist(), reverse=True)
        if network.number_of_edges():
            expected = nx.community.modularity(network, level.communities)
            assert level.modularity == pytest.approx(expected, abs=1e-9)
    for above, below in pairwise(levels):
        assert len(below) > len(above)
        for name, parent in zip(above.ids.tolist(), above.communities, strict=True):
            children = [child for child in below.communities if child & parent]
            assert set().union(*children) == parent
            assert (len(children) > 1) == (len(parent) > max_size) == (name not in below.ids)


def check_changes(before, after):
    """`changes` lists just the ids whose members differ, with the right counts."""
    old, new, none = members_by_id(before), members_by_id(after), set()
    old_nodes, new_nodes = set(before.nodes.tolist()), set(after.nodes.tolist())
    rows = list(after.changes.itertuples(index=False))
    assert sorted(row.community for row in rows) == sorted(
        name for name in old.keys() | new.keys() if old.get(name) != new.get(name)
    )
    for name, change, other, *counts in rows:
        was, now = old.get(name, none), new.get(name, none)
        assert counts == [len(now), len(now - was), len(was - now)]
        if was and now:
            assert change == "changed"
            assert was & now
        elif now:
            assert change == ("split" if 2 * len(now & old_nodes) > len(now) else "born")
            assert change == "born" or old[other] & now
        else:
            assert change == ("merged" if 2 * len(was & new_nodes) > len(was) else "gone")
            assert change == "gone" or new[other] & was
    names = {frozenset(members): name for name, members in new.items()}
    assert all(names.get(frozenset(members), name) == name for name, members in old.items())
