"""Refusing work on all pairs of nodes before it runs out of memory."""

import contextlib
import math
import os
import re
from pathlib import Path

from coterie.runtime.errors import InputError

_ALWAYS_FITS = 2**24
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_all_pairs(n_nodes: int, bytes_per_pair: int, alternative: str) -> None:
    needed = n_nodes * (n_nodes - 1) // 2 * bytes_per_pair
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise InputError(
            f"all pairs of {n_nodes:,} nodes need {needed / 1e9:,.1f} GB of memory, but "
            f"{available / 1e9:,.1f} GB is available; {alternative}"
        )


def available_memory() -> float:
    """The least of the limits that this system reports, in bytes."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with contextlib.suppress(OSError):
        found = re.findall(r"MemAvailable: *(\d+) kB", Path("/proc/meminfo").read_text())
        limits.extend(1024 * int(kilobytes) for kilobytes in found)
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    with contextlib.suppress(ImportError):
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)  # −1 stands for none
