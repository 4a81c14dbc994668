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
    to_partition: Callable[[Any], Any] = lambda result: result


METHODS = {
    "leiden": Method("Leiden", "leiden"),
    "louvain": Method("Louvain", "louvain"),
    "leading-eigenvector": Method("The leading-eigenvector method", "leading_eigenvector"),
    "spectral": Method("Spectral clustering", "spectral_clustering"),
}

_PANEL = "Method"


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
        option(
            _PANEL, "Aim for this many communities.", "--n-communities", "-k", min=1, metavar="N"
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
    max_size: Annotated[
        int | None, option(_PANEL, "The most nodes in a community.", min=1, metavar="N")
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
        defaults = {name: taken[name].default for name in vars(self) if name in taken}
        return {"method": self.method} | {
            name: harmless(value) if isinstance(value, Path) else value
            for name, value in (defaults | self.given).items()
            if value is not None
        }

    def prepared(self, threads: int | None) -> Callable[[Any], Any]:
        """The method as a function of the graph. Bad options show now, before any reading."""
        method, taken, options = METHODS[self.method], self._parameters(), self.given
        if "k" in taken:  # a count that the method cannot do without
            if not self.n_communities:
                raise typer.BadParameter(f"{self.method} needs --n-communities")
            options["k"] = options.pop("n_communities")
        for name in options:
            if name not in taken:
                raise typer.BadParameter(f"{self.method} does not take --{name.replace('_', '-')}")
        if self.n_communities and self.resolution is not None:
            raise typer.BadParameter("--n-communities chooses the resolution; give only one")
        if self.fixed and not self.initial:
            raise typer.BadParameter("--fixed needs --initial, which gives the grouping to keep")
        if self.initial:
            options["initial"] = ct.read_result(self.initial)
        if self.fixed:
            options["fixed"] = _lines(self.fixed)
        options |= {k: v for k, v in {"threads": threads, "progress": True}.items() if k in taken}
        return lambda graph: method.to_partition(getattr(ct, method.function)(graph, **options))

    def _parameters(self) -> Any:
        return inspect.signature(getattr(ct, METHODS[self.method].function)).parameters


def _lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text("utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError:
        raise ct.InputError(f"{str(path)!r} is not UTF-8 text; save it as that") from None
