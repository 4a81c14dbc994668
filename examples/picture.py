"""Draws the README's picture. It needs the `plot` extra."""

from pathlib import Path

from PIL import Image

import coterie as ct

HERE = Path(__file__).parent
PICTURE = HERE.parent / "docs" / "images" / "les-miserables.png"

graph = ct.read(HERE / "les-miserables.csv")
ax = ct.viz.network(graph, ct.leiden(graph))
ax.figure.savefig(PICTURE, dpi=160)
with Image.open(PICTURE) as full:
    small = full.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
small.save(PICTURE, optimize=True)
