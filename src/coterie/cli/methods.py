"""The methods that `--method` can name, and the options that tune them."""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

import coterie as ct
from coterie.cli.options import input_file, number, option
from coterie.cli.terminal import harmless


class Method(NamedTuple):
    """The options that a method takes are read from its function's signature."""

    title: str
    function: str  # its name in `ct`
    gives: Literal["partition", "tree", "cover"] = "partition"
    k: str = "n_communities"  # the option that -k stands for


METHODS = {
    "leiden": Method("Leiden", "leiden"),
    "louvain": Method("Louvain", "louvain"),
    "memetic": Method("The memetic search", "memetic"),
    "exact": Method("The exact method", "exact_modularity"),
    "leading-eigenvector": Method("The leading-eigenvector method", "leading_eigenvector"),
    "spectral": Method("Spectral clustering", "spectral_clustering"),
    "greedy": Method("Greedy merging", "greedy_modularity", "tree"),
    "paris": Method("Paris", "paris", "tree"),
    "girvan-newman": Method("The Girvan–Newman method", "girvan_newman", "tree"),
    "agglomerative": Method("Agglomerative clustering", "agglomerative", "tree"),
    "overlapping": Method("The overlapping method", "overlapping", "cover"),
    "clique-percolation": Method(
        "Clique percolation", "clique_percolation", "cover", "clique_size"
    ),
}

_NESTED = Method("Leiden", "nested")
_PANEL = "Method"
_MERGING = "Agglomerative clustering"
_LEVEL_OPTIONS = ("n_communities", "resolution", "null")  # these pick a level of a tree


def _iterations(text: str) -> int | str:
    if text == "stable":
        return text
    if not text.isdecimal() or int(text) < 1:
        raise typer.BadParameter(f"{text!r} is neither a count of at least 1 nor 'stable'")
    return int(text)


@dataclass(frozen=True)
class Tuning:
    """A method and its options, each under the library's name for it, and `None` if not given."""

    method: Annotated[
        Literal[*METHODS],  # type: ignore[valid-type]
        option(_PANEL, f"One of: {', '.join(METHODS)}.", "--method", "-m", metavar="NAME"),
    ] = "leiden"
    resolution: Annotated[
        float | None,
        option(
            _PANEL, "Above 1 for smaller communities, below for larger.", parser=number, metavar="X"
        ),
    ] = None
    n_communities: Annotated[
        int | None,
        option(_PANEL, "Aim for this many communities.", min=1, metavar="N"),
    ] = None
    clique_size: Annotated[
        int | None, option(_PANEL, "For clique-percolation; 3 by default.", min=2, metavar="N")
    ] = None
    k: Annotated[
        int | None,
        option(
            _PANEL, "Short for whichever of those two the method takes.", "-k", min=1, metavar="N"
        ),
    ] = None
    null: Annotated[
        Literal["configuration", "bipartite", "erdos-renyi", "constant"] | None,
        option(
            _PANEL,
            "What chance means: configuration, bipartite, erdos-renyi or constant.",
            metavar="NAME",
        ),
    ] = None
    iterations: Annotated[
        str | None,
        option(
            _PANEL, "A count, or 'stable' to go on while it helps.", parser=_iterations, metavar="N"
        ),
    ] = None
    rounds: Annotated[
        int | None, option(_PANEL, "How long memetic searches; 10 by default.", min=1, metavar="N")
    ] = None
    time_limit: Annotated[
        float | None,
        option(_PANEL, "Seconds after which memetic or exact stops.", parser=number, metavar="S"),
    ] = None
    max_size: Annotated[
        int | None, option(_PANEL, "The most nodes in a community.", min=1, metavar="N")
    ] = None
    nested: Annotated[
        bool | None,
        option(_PANEL, "Divide communities until all meet --max-size, 10 by default.", "--nested"),
    ] = None
    initial: Annotated[Path | None, input_file(_PANEL, "Start from these saved communities.")] = (
        None
    )
    fixed: Annotated[
        Path | None, input_file(_PANEL, "Nodes, one a line, that keep their --initial grouping.")
    ] = None
    refine: Annotated[
        bool | None, option(_PANEL, "Whether leading-eigenvector moves nodes after each split.")
    ] = None
    seed: Annotated[
        int | None, option(_PANEL, "One seed gives one answer; 0 by default.", min=0, metavar="N")
    ] = None
    measure: Annotated[
        Literal["jaccard", "cosine", "structural", "hops", "euclidean"] | None,
        option(
            _MERGING, "jaccard (default), cosine, structural, hops or euclidean.", metavar="NAME"
        ),
    ] = None
    linkage: Annotated[
        Literal["single", "complete", "average"] | None,
        option(_MERGING, "single, complete or average (default).", metavar="NAME"),
    ] = None
    along_edges: Annotated[
        bool | None,
        option(
            _MERGING, "Merge only groups that an edge joins; for large graphs.", "--along-edges"
        ),
    ] = None
    dimensions: Annotated[
        int | None, option(_MERGING, "Of the embedding that euclidean uses.", min=1, metavar="N")
    ] = None
    features: Annotated[
        Path | None, input_file(_MERGING, "For euclidean: a table of each node and its numbers.")
    ] = None

    def __post_init__(self) -> None:
        if self.nested and self.method != "leiden":
            raise typer.BadParameter(f"--nested divides with leiden, not {self.method}")
        meant = METHODS[self.method].k
        if self.k and getattr(self, meant):
            raise typer.BadParameter(f"-k is short for {_flag(meant)}; give only one")
        default = 3 if meant == "clique_size" else None
        object.__setattr__(self, meant, self.k or getattr(self, meant) or default)
        object.__setattr__(self, "k", None)
        if self.clique_size == 1:
            raise typer.BadParameter("a clique that percolates has at least 2 nodes")

    @property
    def gives(self) -> str:
        return METHODS[self.method].gives

    @property
    def title(self) -> str:
        return METHODS[self.method].title

    @property
    def given(self) -> dict[str, Any]:
        options = dataclasses.asdict(self).items()
        return {name: value for name, value in options if name != "method" and value is not None}

    @property
    def files(self) -> list[Path]:
        return [value for value in self.given.values() if isinstance(value, Path)]

    @property
    def settings(self) -> dict[str, Any]:
        """What a saved result records of this run."""
        taken = self._parameters()
        defaults = {
            name: taken[name].default for name in vars(self) if name in taken and name != "k"
        }
        return {"method": self.method} | {
            name: harmless(value) if isinstance(value, Path) else value
            for name, value in (defaults | self.given).items()
            if value is not None
        }

    def prepared(self, threads: int | None) -> Callable[[Any], Any]:
        """The method as a function of the graph. Bad options show now, before any reading."""
        method, taken, options = self._chosen, self._parameters(), self.given
        subject = "--nested" if options.pop("nested", None) else self.method
        if "k" in taken:  # a count that the method cannot do without
            if method.k not in options:
                raise typer.BadParameter(f"{self.method} needs {_flag(method.k)}")
            options["k"] = options.pop(method.k)
        if method.gives == "tree":
            options = {k: v for k, v in options.items() if k in taken or k not in _LEVEL_OPTIONS}
            if self.n_communities and self.null:
                raise typer.BadParameter("--n-communities and --null both pick the level; give one")
        for name in options:
            if name not in taken:
                raise typer.BadParameter(f"{subject} does not take {_flag(name)}")
        shapes_tree = method.gives == "tree" and "resolution" in taken
        if self.n_communities and self.resolution is not None and not shapes_tree:
            raise typer.BadParameter("--n-communities chooses the resolution; give only one")
        if self.fixed and not self.initial:
            raise typer.BadParameter("--fixed needs --initial, which gives the grouping to keep")
        if self.initial:
            options["initial"] = ct.read_result(self.initial)
        if self.fixed:
            options["fixed"] = _lines(self.fixed)
        if self.features:
            options["features"] = _features(self.features)
        options |= {k: v for k, v in {"threads": threads, "progress": True}.items() if k in taken}
        return lambda graph: getattr(ct, method.function)(graph, **options)

    def communities_in(self, result: Any) -> Any:
        """The method's result itself, or of a tree the level that was asked for."""
        if self.gives != "tree":
            return result
        if self.n_communities:
            return result.cut(self.n_communities)
        return result.best(resolution=self.resolution, null=self.null or "configuration")

    @property
    def _chosen(self) -> Method:
        return _NESTED if self.nested else METHODS[self.method]

    def _parameters(self) -> Any:
        return inspect.signature(getattr(ct, self._chosen.function)).parameters


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _features(path: Path) -> Any:
    """A table with a header, whose first column names the nodes."""
    import pandas as pd

    try:
        table = pd.read_csv(
            path, sep="\t" if ".tsv" in path.suffixes else ",", dtype=str, keep_default_na=False
        )
        if table.shape[1] > 1:
            return table.set_index(table.columns[0]).astype(float)
        problem = "it has one column"
    except ValueError as error:
        problem = str(error).strip()
    raise ct.InputError(
        f"{str(path)!r} must have a header, and a row for each node with its name and then its "
        f"numbers ({problem})"
    )


def _lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError:
        raise ct.InputError(f"{str(path)!r} is not UTF-8 text; save it as that") from None
