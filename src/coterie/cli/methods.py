"""The methods that `detect --method` can name, and the options that tune them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import typer

import coterie as ct
from coterie.cli.calls import Method
from coterie.cli.options import SEED, Null, Panel, count, flag_of, given, refuse_both

TREES = {
    "greedy": Method("Greedy merging", "greedy_modularity"),
    "paris": Method("Paris", "paris"),
    "girvan-newman": Method("The Girvan–Newman method", "girvan_newman"),
    "agglomerative": Method("Agglomerative clustering", "agglomerative"),
}
COVERS = {
    "overlapping": Method("The overlapping method", "overlapping"),
    "clique-percolation": Method("Clique percolation", "clique_percolation"),
}
METHODS = {
    "leiden": Method("Leiden", "leiden"),
    "louvain": Method("Louvain", "louvain"),
    "consensus": Method("The consensus", "consensus"),
    "memetic": Method("The memetic search", "memetic"),
    "exact": Method("The exact method", "exact_modularity"),
    "leading-eigenvector": Method("The leading-eigenvector method", "leading_eigenvector"),
    "spectral": Method("Spectral clustering", "spectral_clustering"),
    **TREES,
    **COVERS,
}

_NESTED = Method("Leiden", "nested")
_LEVEL_OPTIONS = ("n_communities", "resolution", "null")  # these pick a level of a tree
_CLIQUE_SIZE = 3

_METHOD, _MERGING = Panel("Method"), Panel("Agglomerative clustering")


def _iterations(text: str) -> int | str:
    return text if text == "stable" else count(text)


@dataclass
class Tuning:
    method: Literal[*METHODS] = _METHOD.name(  # type: ignore[valid-type]
        f"{', '.join(METHODS)}; leiden by default.", "--method", "-m", default="leiden"
    )
    resolution: float | None = _METHOD.resolution()
    n_communities: int | None = _METHOD.count("Aim for this many communities.")
    clique_size: int | None = _METHOD.count("For clique-percolation; 3 by default.", least=2)
    k: int | None = _METHOD.count("Short for whichever of those two the method takes.", "-k")
    null: Null | None = _METHOD.null()
    iterations: str | None = _METHOD.option(
        "N", "A count, or 'stable' to go on while it helps.", parser=_iterations
    )
    max_size: int | None = _METHOD.count("The most nodes in a community.")
    nested: bool | None = _METHOD.flag(
        "Divide communities until all meet --max-size, 10 by default.", "--nested"
    )
    initial: str | None = _METHOD.file("Start from these saved communities.")
    fixed: str | None = _METHOD.file("Nodes, one a line, that keep their --initial grouping.")
    runs: int | None = _METHOD.count("For consensus: how many must agree; 20 by default.")
    rounds: int | None = _METHOD.count("For memetic: how long to search; 10 by default.")
    time_limit: float | None = _METHOD.time_limit("memetic and exact")
    refine: bool | None = _METHOD.flag("For leading-eigenvector: move nodes after each split.")
    regularisation: float | None = _METHOD.number(
        "For spectral: by default, the better of 0 and 1."
    )
    measure: Literal["jaccard", "cosine", "structural", "hops", "euclidean"] | None = _MERGING.name(
        "jaccard (default), cosine, structural, hops or euclidean."
    )
    linkage: Literal["single", "complete", "average"] | None = _MERGING.name(
        "single, complete or average (default)."
    )
    along_edges: bool | None = _MERGING.flag(
        "Merge only groups that an edge joins, as a large graph needs.", "--along-edges"
    )
    dimensions: int | None = _MERGING.count("For euclidean: those of the embedding.")
    features: str | None = _MERGING.file("For euclidean: a table of each node and its numbers.")
    seed: int | None = SEED

    def __post_init__(self) -> None:
        if self.nested and self.method != "leiden":
            raise typer.BadParameter(f"--nested divides with leiden, not {self.method}")
        if self.fixed and not self.initial:
            raise typer.BadParameter("--fixed needs --initial, which gives the grouping to keep")
        if self.method == "clique-percolation":
            refuse_both("are the same", k=self.k, clique_size=self.clique_size)
            self.clique_size = self.k or self.clique_size or _CLIQUE_SIZE
        else:
            refuse_both("are the same", k=self.k, n_communities=self.n_communities)
            self.n_communities = self.k or self.n_communities
        if self.clique_size == 1:
            raise typer.BadParameter("a clique that percolates has at least 2 nodes")

    @property
    def chosen(self) -> Method:
        return _NESTED if self.nested else METHODS[self.method]

    @property
    def options(self) -> dict[str, Any]:
        return given(**vars(self) | {"method": None, "k": None})

    @property
    def settings(self) -> dict[str, Any]:
        return {"method": self.method, **self.chosen.settings(self.options)}

    def prepared(self, threads: int | None) -> Callable[["ct.Graph"], Any]:
        """The method as a function of the graph. Bad options show now, before any reading."""
        options, taken = self.options, self.chosen.parameters
        if "k" in taken:  # a count that the method cannot do without
            name = "clique_size" if self.method in COVERS else "n_communities"
            if name not in options:
                raise typer.BadParameter(f"{self.method} needs {flag_of(name)}")
            options["k"] = options.pop(name)
        if self.method in TREES:
            options = {k: v for k, v in options.items() if k in taken or k not in _LEVEL_OPTIONS}
            refuse_both("both pick the level", n_communities=self.n_communities, null=self.null)
        self.chosen.check("--nested" if options.pop("nested", False) else self.method, options)
        if not (self.method in TREES and "resolution" in taken):  # which then shapes the tree
            sizing = {"n_communities": self.n_communities, "resolution": self.resolution}
            refuse_both("both set how large communities are", **sizing)

        if self.initial is not None:
            options["initial"] = ct.read_result(self.initial, threads=threads)
        if self.fixed is not None:
            options["fixed"] = _read_nodes(self.fixed)
        if self.features is not None:
            options["features"] = _read_features(self.features)
        return lambda graph: self.chosen.run(graph, **options, threads=threads)

    def communities_in(self, result: Any) -> Any:
        """The method's result itself, or of a tree the level that was asked for."""
        if self.method not in TREES:
            return result
        if self.n_communities:
            return result.cut(self.n_communities)
        return result.best(**given(resolution=self.resolution), null=self.null or "configuration")


def _read_features(path: str) -> Any:
    """A table with a header, whose first column names the nodes."""
    import pandas as pd

    try:
        sep = "\t" if ".tsv" in Path(path).suffixes else ","
        table = pd.read_csv(Path(path), sep=sep, dtype=str, keep_default_na=False)
        if table.shape[1] > 1:
            return table.set_index(table.columns[0]).astype(float)
        problem = "it has one column"
    except ValueError as error:
        problem = str(error).strip()
    raise ct.InputError(
        f"{path!r} must have a header, and a row for each node with its name and then its "
        f"numbers ({problem})"
    )


def _read_nodes(path: str) -> list[str]:
    try:
        lines = Path(path).read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise ct.InputError(f"{path!r} is not UTF-8 text; save it as that") from None
    return [line.strip() for line in lines if line.strip()]
