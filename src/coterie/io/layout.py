"""The layout of a saved result: a header and a table, alike in JSON and in Parquet.

Every later release must open what this one writes, so nothing here may change its meaning. New
header entries, columns and kinds need no new version, since a reader ignores the first two and
refuses a kind that it does not know. `VERSION` rises only if an older reader would be misled.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import coterie
from coterie.graph.groups import largest_first
from coterie.graph.nodes import refuse_repeats
from coterie.io.table_writers import Column, Table
from coterie.results.coerce import unpack
from coterie.results.history import History
from coterie.results.lineage import neighbourhoods_of, next_unused_id
from coterie.results.partition import Partition
from coterie.runtime.errors import InputError
from coterie.runtime.threads import Team

FORMAT = "coterie"
VERSION = 1
HASHES = "neighbourhood"  # the column from which `update` tells what has changed

_SCORES = ("modularity", "cut_size", "quality")
_ONCE_EACH = "list each once, or for a cover pass overlapping=True (--overlapping)"
_MAX_EMPTY_PARTS = 2**24


def header_for(kind: str) -> dict[str, Any]:
    written_by = f"coterie {coterie.__version__}"
    return {"format": FORMAT, "version": VERSION, "kind": kind, "written_by": written_by}


def is_ours(header: Any) -> bool:
    return isinstance(header, dict) and header.get("format") == FORMAT


def check_header(header: Any, kind: str) -> None:
    """Refuse a file of ours that is too new, or holds another kind of thing."""
    version = entry(header, "version", int)
    if version > VERSION:
        raise InputError(
            f"its format is version {version}, but Coterie {coterie.__version__} reads up to "
            f"version {VERSION}; upgrade Coterie to open it"
        )
    if (held := entry(header, "kind", str)) != kind:
        mends = {"graph": "open it with read", "partition": "open it with read_result"}
        mends["cover"] = mends["hierarchy"] = mends["partition"]
        mends["tree"] = "save one of its levels, from best() or cut()"
        raise InputError(f"holds a {held}, not a {kind}; {mends.get(held, 'upgrade Coterie')}")


def partition_table(partition: Partition) -> Table:
    return {"node": Column(partition.nodes), "community": Column(partition.ids, partition.labels)}


def hash_column(partition: Partition) -> Table:
    hashes = neighbourhoods_of(partition, Team(1))
    return {} if hashes is None else {HASHES: Column(hashes)}


def partition_header(partition: Partition, settings: Mapping[str, Any]) -> dict[str, Any]:
    cap = {} if partition.max_size is None else {"max_size": partition.max_size}
    objective = {"resolution": partition.resolution, "null": partition.null}
    return {
        **header_for("partition"),
        "nodes": partition.nodes.size,
        "communities": len(partition),
        "order": "id" if np.array_equal(partition.ids, np.arange(len(partition))) else "size",
        "next_id": next_unused_id([partition]),
        "scores": score_entries(partition),
        "settings": {**settings, "seed": settings.get("seed", partition.seed), **cap, **objective},
    }


def score_entries(partition: Partition) -> dict[str, Any]:
    scores = {name: finite(getattr(partition, name)) for name in _SCORES}
    return {**scores, "bound": finite(partition.bound), "optimal": bool(partition.optimal)}


def read_scores(header: Any) -> dict[str, Any]:
    """The fields of a partition that `score_entries` put under "scores"."""
    scores = entry(header, "scores", dict)
    known = {name: entry(scores, name, int | float | None) for name in (*_SCORES, "bound")}
    return {
        **dict.fromkeys(_SCORES, math.nan),
        **{name: float(score) for name, score in known.items() if score is not None},
        "optimal": entry(scores, "optimal", bool),
    }


def finite(number: float | None) -> float | None:
    """`number` as JSON can hold it."""
    return float(number) if number is not None and math.isfinite(number) else None


def saved_partition(
    header: Any, nodes: NDArray[Any], ids: NDArray[Any], hashes: NDArray[Any] | None
) -> Partition:
    """The partition that `partition_header`, `partition_table` and `hash_column` described."""
    if not nodes.size == ids.size == entry(header, "nodes", int):
        raise InputError("is damaged: its table does not have one row for each node")
    if hashes is not None and (hashes.dtype != np.int64 or hashes.size != nodes.size):
        raise InputError(f"is damaged: {HASHES!r} does not hold a whole number for each node")
    settings = entry(header, "settings", dict)
    fields = {
        **read_scores(header),
        "max_size": _count(settings, "max_size", least=1),
        "seed": _count(settings, "seed") or 0,
        "history": History(_count(header, "next_id") or 0, hashes),
        "resolution": float(entry(settings, "resolution", int | float)),
        "null": entry(settings, "null", str),
    }
    if entry(header, "order", str) != "id":
        return partition_of(nodes, ids, **fields)
    count = entry(header, "communities", int)
    in_range = ids.dtype.kind == "i" and ((ids >= 0) & (ids < count)).all()
    if not (in_range and 0 <= count <= nodes.size + _MAX_EMPTY_PARTS):
        raise InputError(f"is damaged: its communities are not numbered from 0 to {count - 1}")
    refuse_repeats(nodes, "the table", _ONCE_EACH)
    return Partition(nodes, ids, np.arange(count), **fields)


def partition_of(nodes: NDArray[Any], ids: NDArray[Any], **fields: Any) -> Partition:
    """The partition that puts each of `nodes` in the community with the matching one of `ids`."""
    refuse_repeats(nodes, "the table", _ONCE_EACH)
    _, numbers, distinct = unpack(ids)
    labels = largest_first(numbers)
    by_label = np.empty(distinct.size, np.int64)
    by_label[labels] = numbers
    return Partition(nodes, labels.astype(np.int64), distinct[by_label], **fields)


def _count(mapping: Any, key: str, least: int = 0) -> int | None:
    count = entry(mapping, key, int | None)
    if count is not None and count < least:
        raise InputError(f"is damaged: {key!r} is below {least}")
    return count


def entry(mapping: Any, key: str, kind: Any) -> Any:
    if not isinstance(mapping, dict) or not isinstance(mapping.get(key), kind):
        raise InputError(f"is damaged: {key!r} is missing or of the wrong type")
    return mapping.get(key)
