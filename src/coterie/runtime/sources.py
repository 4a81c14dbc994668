"""A digest of the source that a module's compiled code can depend on."""

import functools
import hashlib
import re
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (coterie[\w.]*) import ([\w, ]*)", re.MULTILINE)


@functools.cache
def source_digest(module: str) -> str:
    """Changes with the text of `module`, or of any module of ours that it imports, however deep."""
    try:
        source = _ROOT.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    except OSError:  # a package, or a name that is not a module
        return ""
    digest = hashlib.blake2b(source, digest_size=6)
    for origin, names in _IMPORT.findall(source):
        imported = source_digest(origin.decode()) or "".join(
            source_digest(f"{origin.decode()}.{name.strip()}") for name in names.decode().split(",")
        )
        digest.update(imported.encode())
    return digest.hexdigest()
