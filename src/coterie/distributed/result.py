"""The result of a run on a cluster."""

import contextlib
import os
from dataclasses import dataclass
from typing import Any

from coterie.distributed.pieces import file_system
from coterie.io.layout import finite
from coterie.io.table_writers import Column, row_batches, write_delimited, write_parquet
from coterie.results.partition import Partition
from coterie.runtime.errors import InputError, check_choice
from coterie.runtime.threads import Team

PART_ROWS = 2**22


@dataclass(frozen=True, eq=False, repr=False)
class ClusterPartition(Partition):
    """A `Partition` that holds no graph and needs no cluster, with what is known of the edges.

    Attributes:
        n_edges, directed, weighted, notes: As a `Graph` has them.
    """

    n_edges: int = 0
    directed: bool = False
    weighted: bool = False
    notes: tuple[str, ...] = ()

    def write(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "parquet",
        verbatim: bool = False,
        storage_options: dict[str, Any] | None = None,
    ) -> None:
        """Save `node` and `community` as "parquet" or "csv" files in a new folder or fsspec URL.

        The folder appears only once it is whole. `verbatim` is as in `ct.write`.
        """
        check_choice("format", format, ("parquet", "csv"))
        system, path = new_folder(folder, storage_options)
        draft = f"{path.rpartition('/')[0]}/.coterie-{os.urandom(6).hex()}.part"
        try:
            system.makedirs(draft)
            for number, rows in enumerate(row_batches(max(self.nodes.size, 1), PART_ROWS)):
                table = {"node": Column(self.nodes[rows]), "community": Column(self.labels[rows])}
                with system.open(f"{draft}/part-{number:05}.{format}", "wb") as stream:
                    if format == "csv":
                        write_delimited(stream, table, ",", Team(), verbatim=verbatim)
                    else:
                        write_parquet(stream, table, {"modularity": finite(self.modularity)})
            if system.exists(path):
                system.rmdir(path)
            system.mv(draft, path, recursive=True)
        except OSError as error:
            raise InputError(f"cannot write {os.fspath(folder)!r}: {error}") from error
        finally:
            with contextlib.suppress(OSError):
                system.rm(draft, recursive=True)


def new_folder(
    folder: str | os.PathLike[str], storage_options: dict[str, Any] | None = None
) -> tuple[Any, str]:
    """The file system and path of `folder`, which must be absent or empty."""
    system, path = file_system(os.fspath(folder), storage_options)
    if system.exists(path) and (not system.isdir(path) or system.ls(path)):
        raise InputError(f"cannot write {os.fspath(folder)!r}: it is in use; name a new folder")
    return system, path.rstrip("/")
