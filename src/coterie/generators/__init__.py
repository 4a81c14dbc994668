"""Random graphs, with their true communities where they have any."""

from coterie.generators.planted import planted_partition

__all__ = ["planted_partition"]
