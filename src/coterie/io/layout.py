"""The layout of a saved result: a header and a table, alike in JSON and in Parquet.

Every later release must open what this one writes, so nothing here may change its meaning. New
header entries, columns and kinds need no new version, since a reader ignores the first two and
refuses a kind that it does not know. `VERSION` rises only if an older reader would be misled.
"""

import math
from typing import Any

import coterie
from coterie.runtime.errors import InputError

FORMAT = "coterie"
VERSION = 1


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


def finite(number: float | None) -> float | None:
    """`number` as JSON can hold it."""
    return float(number) if number is not None and math.isfinite(number) else None


def entry(mapping: Any, key: str, kind: Any) -> Any:
    if not isinstance(mapping, dict) or not isinstance(mapping.get(key), kind):
        raise InputError(f"is damaged: {key!r} is missing or of the wrong type")
    return mapping.get(key)
