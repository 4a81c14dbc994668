"""Leiden on a Dask cluster, for graphs beyond one machine's memory."""

from coterie.distributed.cluster import local_client
from coterie.distributed.driver import leiden
from coterie.distributed.result import ClusterPartition

__all__ = ["ClusterPartition", "leiden", "local_client"]
